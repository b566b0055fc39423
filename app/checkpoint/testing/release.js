import { copyFileSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

const INDEX = 'model.safetensors.index.json';

/**
 * Fills `folder` with Kimi K3's real config, index and headers, in sparse shards of their real
 * sizes. `release` has one header of each kind; layers of a kind differ only in their number.
 */
export function writeReleaseStandIn(release, folder) {
  const unzip = (name) => gunzipSync(readFileSync(join(release, `${name}.gz`)));
  for (const name of ['config.json', 'generation_config.json']) {
    copyFileSync(join(release, name), join(folder, name));
  }
  writeFileSync(join(folder, INDEX), unzip(INDEX));

  const shards = JSON.parse(readFileSync(join(release, 'shards.json'), 'utf8'));
  const samples = [1, 2, 4, 94].map((number) => shards[number - 1]);
  for (const shard of shards.slice(0, 94)) {
    const sample = samples.find(({ tensors }) => tensors === shard.tensors);
    const header = unzip(`headers/${sample.file.replace('.safetensors', '.json')}`)
      .toString()
      .trimEnd()
      .replaceAll(`.layers.${sample.layer}.`, `.layers.${shard.layer}.`)
      .padEnd(shard.header_length);
    const length = Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer);
    writeFileSync(join(folder, shard.file), Buffer.concat([length, Buffer.from(header)]));
    truncateSync(join(folder, shard.file), shard.size);
  }
}
