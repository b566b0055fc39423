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
function writeShard(release, folder, shard, sample) {
  const header = unzip(release, `headers/${sample.file.replace('.safetensors', '.json')}`)
    .toString()
    .trimEnd()
    .replaceAll(`layers.${sample.layer}.`, `layers.${shard.layer}.`)
    .padEnd(shard.header_length);
  const length = Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer);
  writeFileSync(join(folder, shard.file), Buffer.concat([length, Buffer.from(header)]));
  truncateSync(join(folder, shard.file), shard.size);
}

/** Fills `folder` with Kimi K3's real config, index and headers. `release` has one of each kind. */
export function writeReleaseStandIn(release, folder) {
  writeSmallFiles(release, folder);
  const shards = readShards(release);
  const samples = [1, 2, 4, 94].map((number) => shards[number - 1]);
  for (const shard of shards.slice(0, 94)) {
    const sample = samples.find(({ tensors }) => tensors === shard.tensors);
    writeShard(release, folder, shard, sample);
  }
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
