import { z } from 'zod';
import { isObject, parseJson } from '../base/json';
import type { CheckpointSource } from './source';

/** The format's own limit. Kimi K3's headers are under 1 MB. */
const MAX_HEADER_BYTES = 100_000_000;
export const LENGTH_BYTES = 8;

export interface ShardTensor {
  shard: string;
  dtype: string;
  shape: number[];
  /** From the start of the file. */
  offset: number;
  bytes: number;
}

export interface ShardHeader {
  /** The JSON as it lies in the file. */
  json: Buffer;
  tensors: Map<string, ShardTensor>;
}

const count = z.int().min(0);
const entrySchema = z.object({
  dtype: z.string(),
  shape: z.array(count),
  data_offsets: z.tuple([count, count]),
});

async function readJson(
  source: CheckpointSource,
  shard: string,
  signal: AbortSignal,
): Promise<Buffer> {
  const fileBytes = source.files.get(shard)!;
  if (fileBytes < LENGTH_BYTES) throw new Error(`${shard} is cut short: ${fileBytes} bytes.`);
  const prefix = Buffer.alloc(LENGTH_BYTES);
  await source.readRange(shard, 0, prefix, signal);
  const length = prefix.readBigUInt64LE();
  if (length === 0n || length > Math.min(MAX_HEADER_BYTES, fileBytes - LENGTH_BYTES)) {
    throw new Error(
      `${shard} is damaged or not a safetensors file: it has ${fileBytes} bytes ` +
        `and gives its header length as ${length}.`,
    );
  }
  const json = Buffer.alloc(Number(length));
  await source.readRange(shard, LENGTH_BYTES, json, signal);
  return json;
}

export async function readHeader(
  source: CheckpointSource,
  shard: string,
  signal: AbortSignal,
): Promise<ShardHeader> {
  const json = await readJson(source, shard, signal);
  const header = parseJson(json, `The header of ${shard}`);
  if (!isObject(header)) throw new Error(`The header of ${shard} is not a list of tensors.`);

  const fileBytes = source.files.get(shard)!;
  const dataOffset = LENGTH_BYTES + json.length;
  const tensors = new Map<string, ShardTensor>();
  for (const [name, value] of Object.entries(header)) {
    if (name === '__metadata__') continue;
    const entry = entrySchema.safeParse(value);
    if (!entry.success) throw new Error(`The header of ${shard} has a wrong entry for ${name}.`);
    const { dtype, shape } = entry.data;
    const [begin, end] = entry.data.data_offsets;
    if (dataOffset + end > fileBytes) {
      throw new Error(
        `${shard} is cut short: it has ${fileBytes} bytes, ` +
          `and ${name} ends at ${dataOffset + end}.`,
      );
    }
    tensors.set(name, { shard, dtype, shape, offset: dataOffset + begin, bytes: end - begin });
  }
  return { json, tensors };
}
