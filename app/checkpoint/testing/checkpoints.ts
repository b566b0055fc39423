import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeRandomCheckpoint } from '../../synthetic/checkpoint';
import { kimiConfig } from '../../synthetic/config';
import { readTensors } from '../../synthetic/testing/safetensors';
import { fixtures, scratchFolder } from '../../testing/folders';

export const decoderFixture = (name: string) => join(fixtures, 'decoders', name);

const shardsIn = (folder: string) => readdirSync(folder).filter((n) => n.endsWith('.safetensors'));

export function tensorsIn(folder: string): ReturnType<typeof readTensors> {
  return Object.assign({}, ...shardsIn(folder).map((name) => readTensors(join(folder, name))));
}

/** A random Kimi K3 of three layers, far smaller than `tiny`, whose experts have three chunks. */
export async function smallKimi() {
  const folder = join(scratchFolder(), 'checkpoint');
  const config = kimiConfig({
    num_hidden_layers: 3,
    hidden_size: 128,
    vocab_size: 320,
    num_attention_heads: 1,
    q_lora_rank: 32,
    kv_lora_rank: 32,
    intermediate_size: 32,
    num_experts: 4,
    num_experts_per_token: 2,
    routed_expert_hidden_size: 224,
    moe_intermediate_size: 96,
    kda: { num_heads: 1, head_dim: 32 },
  });
  await writeRandomCheckpoint(folder, config);
  return folder;
}

/** A copy that a test may change. */
export function copyCheckpoint(from: string, to = join(scratchFolder(), 'checkpoint')) {
  cpSync(from, to, { recursive: true });
  chmodSync(to, 0o755);
  for (const name of readdirSync(to)) chmodSync(join(to, name), 0o644);
  return to;
}

export function editJson(path: string, edit: (json) => void) {
  const json = JSON.parse(readFileSync(path, 'utf8'));
  edit(json);
  writeFileSync(path, JSON.stringify(json));
}

/** Replaces a folder's shards and index. `shardOf` is given each tensor's place in `tensors`. */
export function writeShards(
  folder: string,
  tensors: Record<string, { dtype: string; shape: number[]; buffer: ArrayBuffer }>,
  shardOf = (place: number) => Math.floor(place / 20),
) {
  for (const name of shardsIn(folder)) rmSync(join(folder, name));
  const names = Object.keys(tensors);
  const map = Object.fromEntries(names.map((name, n) => [name, `part-${shardOf(n)}.safetensors`]));
  for (const shard of new Set(Object.values(map))) {
    const own = names.filter((name) => map[name] === shard);
    let end = 0;
    const entries = own.map((name) => {
      const { dtype, shape, buffer } = tensors[name];
      return [name, { dtype, shape, data_offsets: [end, (end += buffer.byteLength)] }];
    });
    const header = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
    const length = Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer);
    const data = own.map((name) => Buffer.from(tensors[name].buffer));
    writeFileSync(join(folder, shard), Buffer.concat([length, header, ...data]));
  }
  writeFileSync(join(folder, 'model.safetensors.index.json'), JSON.stringify({ weight_map: map }));
}
