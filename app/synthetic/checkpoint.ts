import { createCipheriv, createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { range, sumBy } from '../base/numbers';
import { ONLY_SHARD } from '../checkpoint/checkpoint';
import { parseConfig } from '../checkpoint/config';
import { drafterTensors, parseDrafterConfig } from '../checkpoint/drafter-config';
import type { ExpectedTensor } from '../checkpoint/family';
import { expectedTensors } from '../checkpoint/tensors';
import { deepSeekTokenizerFiles } from './deepseek-tokenizer';
import { tokenizerFiles } from './tokenizer';
import { createShapers, type Shaper } from './weights';

const BLOCK_BYTES = 4 * 2 ** 20;
/** In the order that the releases have them. */
const ELEMENT_BYTES = { I64: 8, F32: 4, BF16: 2, F8_E8M0: 1, F8_E4M3: 1, I8: 1, U8: 1 };

export interface RandomOptions {
  seed?: number;
  signal?: AbortSignal;
  onProgress?: (writtenBytes: number, totalBytes: number) => void;
}

interface Placed extends ExpectedTensor {
  begin: number;
  end: number;
}

/** The releases' order: by type, then by name. */
function place(tensors: ExpectedTensor[]): Placed[] {
  const rankOf = ({ dtype }: ExpectedTensor): number => Object.keys(ELEMENT_BYTES).indexOf(dtype);
  let end = 0;
  return tensors
    .sort((a, b) => rankOf(a) - rankOf(b) || (a.name < b.name ? -1 : 1))
    .map(({ name, dtype, shape }) => {
      const begin = end;
      end += shape.reduce((bytes, size) => bytes * size, ELEMENT_BYTES[dtype]);
      return { name, dtype, shape, begin, end };
    });
}

const dataBytes = (shard: Placed[]): number => shard.at(-1)!.end;

function header(shard: Placed[]): Buffer {
  const entries = shard.map(
    ({ name, dtype, shape, begin, end }) =>
      [name, { dtype, shape, data_offsets: [begin, end] }] as const,
  );
  const json = JSON.stringify(Object.fromEntries(entries));
  const bytes = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, ' ');
  bytes.writeBigUInt64LE(BigInt(bytes.length - 8));
  bytes.write(json, 8);
  return bytes;
}

/** A cipher's key stream is the fastest seeded source of random bytes that Node has. */
function* randomBlocks(
  shard: Placed[],
  seed: string,
  shaperOf: (tensor: ExpectedTensor) => Shaper,
): Generator<Buffer> {
  const key = createHash('sha256').update(seed).digest();
  const cipher = createCipheriv('aes-256-ctr', key, Buffer.alloc(16));
  const zeros = Buffer.alloc(BLOCK_BYTES);
  let next = 0;
  for (let start = 0; start < dataBytes(shard); start += BLOCK_BYTES) {
    const block = cipher.update(zeros.subarray(0, dataBytes(shard) - start));
    for (; next < shard.length; next++) {
      const tensor = shard[next]!;
      const from = Math.max(tensor.begin, start);
      shaperOf(tensor)(block.subarray(from - start, tensor.end - start), from - tensor.begin);
      if (tensor.end > start + block.length) break;
    }
    yield block;
  }
}

function shardName(index: number, count: number): string {
  const padded = (number: number, digits: number): string => String(number).padStart(digits, '0');
  return `model-${padded(index + 1, 5)}-of-${padded(count, 6)}.safetensors`;
}

/** Fills a new or empty folder. The keys of `shards` are their files. */
async function writeShards(
  folder: string,
  shards: Map<string, Placed[]>,
  shaperOf: (tensor: ExpectedTensor) => Shaper,
  { seed = 0, signal, onProgress }: RandomOptions,
): Promise<void> {
  await mkdir(folder, { recursive: true });
  if ((await readdir(folder)).length > 0) throw new Error(`${folder} is not empty.`);
  const totalBytes = sumBy([...shards.values()], dataBytes);
  let writtenBytes = 0;
  for (const [index, [file, shard]] of [...shards].entries()) {
    const content = function* (): Generator<Buffer> {
      yield header(shard);
      for (const block of randomBlocks(shard, `${seed} ${index}`, shaperOf)) {
        yield block;
        writtenBytes += block.length;
        onProgress?.(writtenBytes, totalBytes);
      }
    };
    const output = createWriteStream(join(folder, file), { highWaterMark: 2 * BLOCK_BYTES });
    await pipeline(content(), output, { signal });
  }
}

/** Fills a new or empty folder with a random drafter, less its unused copies of the model's tensors. */
export async function writeRandomDrafter(
  folder: string,
  configJson: object,
  options: RandomOptions = {},
): Promise<void> {
  const tensors = place([...drafterTensors(parseDrafterConfig(configJson)).values()]);
  await writeShards(folder, new Map([[ONLY_SHARD, tensors]]), createShapers(), options);
  await writeFile(join(folder, 'config.json'), JSON.stringify(configJson, null, 2));
}

/** Fills a new or empty folder with a random model in its release's format, a shard to a layer. */
export async function writeRandomCheckpoint(
  folder: string,
  configJson: object,
  options: RandomOptions = {},
): Promise<void> {
  const config = parseConfig(configJson);
  const model = config.architecture;
  if (model.family === 'decoder')
    throw new Error(`Can't write a random ${config.modelType} model.`);
  const tokenizer = (model.family === 'kimi-k3' ? tokenizerFiles : deepSeekTokenizerFiles)(
    model.vocabulary,
  );
  const count = model.layers + 1;
  const shards = new Map(
    range(count).map((layer) => [shardName(layer, count), place(expectedTensors(config, layer))]),
  );
  await writeShards(folder, shards, createShapers(model), options);

  const homes = [...shards].flatMap(([file, shard]) =>
    shard.map(({ name }) => [name, file] as const),
  );
  const index = {
    metadata: { total_size: sumBy([...shards.values()], dataBytes) },
    weight_map: Object.fromEntries(homes),
  };
  // The config comes last, so that a folder with one is complete.
  const files = {
    ...tokenizer,
    'model.safetensors.index.json': JSON.stringify(index),
    'config.json': JSON.stringify(configJson, null, 2),
  };
  for (const [name, content] of Object.entries(files)) await writeFile(join(folder, name), content);
}
