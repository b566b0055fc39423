import { z } from 'zod';
import type { Architecture } from '../addon';
import { readFields, tokenIds } from './config-fields';
import { DECODER_TYPES, parseDecoderConfig } from './decoder-config';
import { parseKimiConfig } from './kimi-config';

export interface FamilyConfig {
  architecture: Architecture;
  contextLength: number;
  stopIds: number[];
  /** `lm_head` is the embedding, and need not be in the checkpoint. */
  tiedEmbeddings: boolean;
}

export interface ModelConfig extends FamilyConfig {
  modelType: 'kimi_k3' | (typeof DECODER_TYPES)[number];
}

const stopFields = z.object({ eos_token_id: tokenIds });
const topFields = z.object({
  model_type: z.enum(['kimi_k3', ...DECODER_TYPES]),
  ...stopFields.shape,
});

function inFile<Result>(file: string, read: () => Result): Result {
  try {
    return read();
  } catch (cause) {
    throw new Error(`Unsupported ${file}: ${(cause as Error).message}`, { cause });
  }
}

/** Takes the parsed config.json and generation_config.json, and refuses what we can't run exactly. */
export function parseConfig(json: unknown, generationJson: unknown = {}): ModelConfig {
  const generation = inFile('generation_config.json', () => readFields(stopFields, generationJson));
  return inFile('config.json', () => {
    const { model_type: modelType, eos_token_id: stopId } = readFields(topFields, json);
    const family =
      modelType === 'kimi_k3' ? parseKimiConfig(json) : parseDecoderConfig(modelType, json);
    const stopIds = [generation.eos_token_id ?? [], stopId ?? [], family.stopIds].flat();
    return { ...family, modelType, stopIds: [...new Set(stopIds)] };
  });
}
