import { copyFileSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

const INDEX = 'model.safetensors.index.json';

const unzip = (release, name) => gunzipSync(readFileSync(join(release, `${name}.gz`)));
const readShards = (release) => JSON.parse(readFileSync(join(release, 'shards.json'), 'utf8'));

function writeSmallFiles(release, folder) {
  for (const name of ['config.json', 'generation_config.json']) {
    copyFileSync(join(release, name), join(folder, name));
  }
  writeFileSync(join(folder, INDEX), unzip(release, INDEX));
}

/** A sparse shard of its real size, with the header of a sample that differs only in its layer. */
function writeShard(release, folder, shard, sample, edit = (header) => header) {
  const released = unzip(release, `headers/${sample.file.replace('.safetensors', '.json')}`)
    .toString()
    .trimEnd()
    .replaceAll(`layers.${sample.layer}.`, `layers.${shard.layer}.`)
    .padEnd(shard.header_length);
  const header = edit(released);
  const length = Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer);
  writeFileSync(join(folder, shard.file), Buffer.concat([length, Buffer.from(header)]));
  truncateSync(join(folder, shard.file), shard.size + header.length - released.length);
}

/** Fills `folder` with Kimi K3's real config, index and headers. `release` has one of each kind. */
export function writeReleaseStandIn(release, folder) {
  writeSmallFiles(release, folder);
  for (const [shard, sample] of kimiShards(release)) writeShard(release, folder, shard, sample);
}

function kimiShards(release) {
  const shards = readShards(release);
  const samples = [1, 2, 4, 94].map((number) => shards[number - 1]);
  return shards
    .slice(0, 94)
    .map((shard) => [shard, samples.find(({ tensors }) => tensors === shard.tensors)]);
}

const INDEXER = {
  'wq_b.weight': [4096, 1536],
  'wk.weight': [128, 7168],
  'k_norm.weight': [128],
  'k_norm.bias': [128],
  'weights_proj.weight': [32, 7168],
};

/** Kimi K3.1 Pro as it is reported to be: K3's files, with an indexer in each MLA layer's shard. */
export function writeKimi31StandIn(release, folder) {
  writeReleaseStandIn(release, folder);
  const config = JSON.parse(readFileSync(join(folder, 'config.json'), 'utf8'));
  const layers = config.text_config.linear_attn_config.full_attn_layers;
  config.model_type = 'kimi_k31';
  config.text_config.dsa_config = {
    ...{ dsa_layers: layers, index_topk: 2048, index_num_heads: 32, index_head_dim: 128 },
    ...{ index_k_norm_type: 'layernorm', index_rope_dim: 0, index_topk_freq: 1 },
  };
  writeFileSync(join(folder, 'config.json'), JSON.stringify(config));

  let listed = '';
  for (const [shard, sample] of kimiShards(release)) {
    if (shard.layer === null || !layers.includes(shard.layer + 1)) continue;
    const start = shard.size - 8 - shard.header_length;
    let [end, described] = [start, ''];
    for (const [part, shape] of Object.entries(INDEXER)) {
      const name = `"language_model.model.layers.${shard.layer}.self_attn.indexer.${part}"`;
      const data_offsets = [end, (end += shape.reduce((bytes, size) => bytes * size, 2))];
      described += `${name}:${JSON.stringify({ dtype: 'BF16', shape, data_offsets })},`;
      listed += `${name}:"${shard.file}",`;
    }
    const grown = { ...shard, size: shard.size + end - start };
    writeShard(release, folder, grown, sample, (header) => `{${described}${header.slice(1)}`);
  }
  const index = readFileSync(join(folder, INDEX), 'latin1');
  writeFileSync(join(folder, INDEX), index.replace(/"weight_map":\s*\{/, `$&${listed}`), 'latin1');
}

/** The same for DeepSeek V4 Flash, without the last three shards, which hold its drafter. */
export function writeDeepSeekStandIn(release, folder) {
  writeSmallFiles(release, folder);
  const shards = Object.entries(readShards(release)).map(([file, shard], index) => ({
    ...shard,
    file,
    layer: index - 1,
  }));
  const dataBytes = (shard) => shard.size - shard.header_length;
  const samples = [1, 2, 4, 5, 6, 45].map((number) => shards[number - 1]);
  for (const shard of shards.slice(0, 45)) {
    const sample = samples.find((other) => dataBytes(other) === dataBytes(shard));
    writeShard(release, folder, shard, sample);
  }
}
