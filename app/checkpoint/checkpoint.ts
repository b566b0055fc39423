import { range } from '../base/numbers';
import { parseConfig } from './config';
import { refuseConversion } from './conversions';
import type { ModelConfig } from './family';
import { isObject, parseJson, type JsonObject } from '../base/json';
import { layerRecipe, type LayerRecipe } from './recipes';
import { readHeader, type ShardHeader } from './safetensors';
import { describeSource, type CheckpointSource } from './source';
import { layerOfTensor, trunkTensors } from './tensors';

const INDEX = 'model.safetensors.index.json';
export const ONLY_SHARD = 'model.safetensors';
/** Of a config, index or tokenizer. Kimi K3's index, the largest known, is 60 MB. */
const MAX_SMALL_FILE_BYTES = 256e6;
const HEADERS_KEPT = 8;

/** What an installed model keeps of its checkpoint besides the weights. */
const TEXT_FILES = [
  'config.json',
  'generation_config.json',
  'tokenizer.json',
  'tokenizer_config.json',
  'special_tokens_map.json',
  'tiktoken.model',
  'chat_template.jinja',
  'chat_template.json',
  'LICENSE',
];

/** A tokenizer is all the files of one of these sets. */
const TOKENIZERS = [['tokenizer.json'], ['tiktoken.model', 'tokenizer_config.json']];
export const TOKENIZER_FILES = TOKENIZERS.map((names) => names.join(' with ')).join(', or ');

export function hasTokenizer(files: string[]): boolean {
  return TOKENIZERS.some((names) => names.every((name) => files.includes(name)));
}

export function readSmallFile(
  source: CheckpointSource,
  name: string,
  signal: AbortSignal,
): Promise<Buffer> {
  const bytes = source.files.get(name);
  if (bytes === undefined) throw new Error(`${describeSource(source.origin)} has no ${name}.`);
  if (bytes > MAX_SMALL_FILE_BYTES) {
    throw new Error(`${name} has ${bytes} bytes, past the limit of ${MAX_SMALL_FILE_BYTES}.`);
  }
  return source.read(name, signal);
}

async function readConfig(source: CheckpointSource, signal: AbortSignal): Promise<ModelConfig> {
  const read = async (name: string): Promise<unknown> =>
    parseJson(await readSmallFile(source, name, signal), name);
  const generation = 'generation_config.json';
  const config = source.files.has('config.json') ? await read('config.json') : undefined;
  await refuseConversion(source, config, signal);
  return parseConfig(
    config ?? (await read('config.json')),
    source.files.has(generation) ? await read(generation) : undefined,
  );
}

async function readWeightMap(source: CheckpointSource, signal: AbortSignal): Promise<JsonObject> {
  const index = parseJson(await readSmallFile(source, INDEX, signal), INDEX);
  if (isObject(index) && isObject(index.weight_map)) return index.weight_map;
  throw new Error(`${INDEX} has no weight_map.`);
}

/** The shards that hold each layer. Their headers say later whether every expert is there. */
async function findShards(
  source: CheckpointSource,
  config: ModelConfig,
  signal: AbortSignal,
): Promise<string[][]> {
  const where = describeSource(source.origin);
  const layers = range(config.architecture.layers + 1);
  if (!source.files.has(INDEX)) {
    if (source.files.has(ONLY_SHARD)) return layers.map(() => [ONLY_SHARD]);
    throw new Error(`${where} has neither ${ONLY_SHARD} nor ${INDEX}.`);
  }
  const weightMap = await readWeightMap(source, signal);
  const shards = layers.map(() => new Set<string>());
  const add = (layer: number, tensor: string): void => {
    const shard = weightMap[tensor];
    if (typeof shard !== 'string') throw new Error(`The tensor ${tensor} is not in ${INDEX}.`);
    if (!source.files.has(shard)) throw new Error(`${shard} is missing from ${where}.`);
    shards[layer]!.add(shard);
  };
  for (const layer of layers) {
    for (const { name } of trunkTensors(config, layer).values()) add(layer, name);
  }
  for (const tensor of Object.keys(weightMap)) {
    const layer = layerOfTensor(config, tensor);
    if (layer !== undefined) add(layer, tensor);
  }
  return shards.map((names) => [...names]);
}

/** A source whose config is supported. Headers are read and checked as layers are asked for. */
export class Checkpoint {
  /** Those that hold a needed tensor, in the order they are installed. */
  readonly shards: string[];
  private readonly headers = new Map<string, Promise<ShardHeader>>();

  private constructor(
    readonly source: CheckpointSource,
    readonly config: ModelConfig,
    private readonly shardsByLayer: string[][],
  ) {
    this.shards = [...new Set(shardsByLayer.flat())].sort();
  }

  static async open(source: CheckpointSource, signal: AbortSignal): Promise<Checkpoint> {
    const config = await readConfig(source, signal);
    return new Checkpoint(source, config, await findShards(source, config, signal));
  }

  /** With the one for what lies outside the layers. */
  get layers(): number[] {
    return range(this.shardsByLayer.length);
  }

  layersIn(shard: string): number[] {
    return this.layers.filter((layer) => this.shardsByLayer[layer]!.includes(shard));
  }

  get shardBytes(): number[] {
    return this.shards.map((shard) => this.source.files.get(shard)!);
  }

  get textBytes(): number {
    return TEXT_FILES.reduce((total, name) => total + (this.source.files.get(name) ?? 0), 0);
  }

  header(shard: string, signal: AbortSignal): Promise<ShardHeader> {
    let header = this.headers.get(shard);
    if (!header) {
      header = readHeader(this.source, shard, signal);
      header.catch(() => this.headers.delete(shard));
      this.headers.set(shard, header);
      if (this.headers.size > HEADERS_KEPT) this.headers.delete([...this.headers.keys()][0]!);
    }
    return header;
  }

  async recipe(layer: number, signal: AbortSignal): Promise<LayerRecipe> {
    const shards = this.shardsByLayer[layer]!;
    const headers = await Promise.all(shards.map((shard) => this.header(shard, signal)));
    return layerRecipe(this.config, layer, (name) => {
      for (const { tensors } of headers) {
        const found = tensors.get(name);
        if (found) return found;
      }
      throw new Error(`The tensor ${name} is missing from ${shards.join(' and ')}.`);
    });
  }

  async textFiles(signal: AbortSignal): Promise<Map<string, Buffer>> {
    const files = new Map<string, Buffer>();
    for (const name of TEXT_FILES.filter((name) => this.source.files.has(name))) {
      files.set(name, await readSmallFile(this.source, name, signal));
    }
    return files;
  }
}
