import type { Architecture } from '../../addon';
import type { FamilyName } from '../../protocol/models';
import type { ChatFormatName, Family } from '../family';
import { decoder } from './decoder';
import { deepSeekV4 } from './deepseek-v4';
import { kimiK3 } from './kimi-k3';

/** A family that the protocol or the addon names must be here, or this does not compile. */
const FAMILIES: {
  [Name in Architecture['family']]: Family<Extract<Architecture, { family: Name }>>;
} = {
  'kimi-k3': kimiK3,
  'deepseek-v4': deepSeekV4,
  decoder,
};

export const MODEL_TYPES: ReadonlyMap<string, Family> = new Map(
  Object.values(FAMILIES).flatMap((family) =>
    Object.keys(family.modelTypes).map((modelType) => [modelType, family] as const),
  ),
);

export function familyOf({ family }: { family: FamilyName }): Family {
  return FAMILIES[family];
}

/** Undefined for a type that no family runs. */
export function chatFormatOf(modelType: string): ChatFormatName | undefined {
  return MODEL_TYPES.get(modelType)?.modelTypes[modelType];
}
