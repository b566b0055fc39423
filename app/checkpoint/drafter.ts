import type { Architecture } from '../addon';
import { parseJson } from '../base/json';
import { ONLY_SHARD, readSmallFile } from './checkpoint';
import {
  drafterTensors,
  findMisfit,
  parseDrafterConfig,
  type DrafterConfig,
} from './drafter-config';
import { familyOf } from './families';
import { trunkRecipe, type LayerRecipe } from './recipes';
import { readHeader, type ShardHeader } from './safetensors';
import { describeSource, type CheckpointSource } from './source';

/** Training copies these from the model and leaves them as they are. */
const COPIED_TENSORS = ['embed_tokens.weight', 'lm_head.weight'];

interface ModelKind {
  family: Architecture['family'];
  modelType: string;
}

export function takesDrafter(model: ModelKind): boolean {
  return familyOf(model).drafterModelType === model.modelType;
}

/** The model that a drafter is to serve. */
export interface DrafterTarget {
  name: string;
  architecture: Architecture;
}

export function requireTakesDrafter(name: string, model: ModelKind): void {
  if (takesDrafter(model)) return;
  throw new Error(`${name} takes no drafter of its own: only Kimi K3 does.`);
}

function recipeOf(config: DrafterConfig, { tensors }: ShardHeader): LayerRecipe {
  const expected = drafterTensors(config);
  const recipe = trunkRecipe(expected, (name) => {
    const found = tensors.get(name);
    if (!found) throw new Error(`The tensor ${name} is missing from the drafter's ${ONLY_SHARD}.`);
    return found;
  });
  const extra = [...tensors.keys()].find((n) => !expected.has(n) && !COPIED_TENSORS.includes(n));
  if (extra) throw new Error(`The drafter has a tensor that its config has no use for: ${extra}.`);
  return recipe;
}

/** A released drafter whose config and tensors have been checked. It is stored as one layer. */
export class DrafterCheckpoint {
  private constructor(
    readonly source: CheckpointSource,
    readonly config: DrafterConfig,
    readonly header: ShardHeader,
    readonly contents: LayerRecipe,
  ) {}

  /** With a `target`, rejects a drafter that was made for another model. */
  static async open(
    source: CheckpointSource,
    signal: AbortSignal,
    target?: DrafterTarget,
  ): Promise<DrafterCheckpoint> {
    const where = describeSource(source.origin);
    const json = parseJson(await readSmallFile(source, 'config.json', signal), 'config.json');
    const config = parseDrafterConfig(json);
    const misfit = target && findMisfit(config, target.architecture);
    if (misfit) throw new Error(`${where} was not made for ${target.name}. ${misfit.message}`);
    if (!source.files.has(ONLY_SHARD)) throw new Error(`${where} has no ${ONLY_SHARD}.`);
    const header = await readHeader(source, ONLY_SHARD, signal);
    return new DrafterCheckpoint(source, config, header, recipeOf(config, header));
  }

  get fileBytes(): number {
    return this.source.files.get(ONLY_SHARD)!;
  }

  /** Before packing. */
  get blobBytes(): number[] {
    return this.contents.blobs.map(({ bytes }) => bytes);
  }

  recipe(): Promise<LayerRecipe> {
    return Promise.resolve(this.contents);
  }
}
