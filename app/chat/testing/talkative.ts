import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LENGTH_BYTES } from '../../checkpoint/safetensors';

const HEAD = {
  shard: 'model-00010-of-000012.safetensors',
  tensor: 'language_model.lm_head.weight',
};
const CONTROL_IDS = { first: 256, end: 262 };

/**
 * Copies the tiny checkpoint with its control tokens' logits held at zero, below what top-p keeps.
 * That model never ends an answer or its reasoning, so a test can always catch it in mid-answer.
 */
export function writeTalkativeModel(
  tinyCheckpoint: string,
  folder: string,
  contextLength?: number,
): string {
  return copyWithZeroLogits(tinyCheckpoint, folder, contextLength, CONTROL_IDS);
}

/** Every logit is zero, so at temperature 0 it takes the first token that a grammar allows. */
export function writeTerseModel(
  tinyCheckpoint: string,
  folder: string,
  contextLength?: number,
): string {
  return copyWithZeroLogits(tinyCheckpoint, folder, contextLength, { first: 0 });
}

function copyWithZeroLogits(
  tinyCheckpoint: string,
  folder: string,
  contextLength: number | undefined,
  ids: { first: number; end?: number },
): string {
  cpSync(tinyCheckpoint, folder, { recursive: true });
  if (contextLength) {
    const config = JSON.parse(readFileSync(join(folder, 'config.json'), 'utf8'));
    config.text_config.max_position_embeddings = contextLength;
    writeFileSync(join(folder, 'config.json'), JSON.stringify(config));
  }
  const shard = readFileSync(join(folder, HEAD.shard));
  const dataStart = LENGTH_BYTES + shard.readUInt32LE();
  const header = JSON.parse(shard.toString('utf8', LENGTH_BYTES, dataStart));
  const {
    shape,
    data_offsets: [start, end],
  } = header[HEAD.tensor];
  const rowAt = (id: number) => dataStart + start + (id * (end - start)) / shape[0];
  shard.fill(0, rowAt(ids.first), rowAt(ids.end ?? shape[0]));
  writeFileSync(join(folder, HEAD.shard), shard);
  return folder;
}
