import { randomBytes } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../testing/folders';
import { openHubSource } from './hub-source';
import { PART_BYTES } from './parts';
import { REPOSITORY } from './testing/hub';
import { serveHub } from './testing/serve';

const SHARD = 'model.safetensors';
// The pattern's length is prime, so a part in the wrong place changes the file.
const shard = Buffer.alloc(5 * PART_BYTES + 1000, randomBytes(10_007));

async function prepare() {
  const hub = await serveHub(new Map([[SHARD, shard]]));
  const never = new AbortController().signal;
  const source = await openHubSource({ repository: REPOSITORY }, never, () => undefined);
  const path = join(scratchFolder(), SHARD);
  return {
    hub,
    path,
    download: (signal = never) =>
      source.download!(SHARD, path, { signal, onBytes: async () => {} }),
    parts: () => hub.log.flatMap(({ start }) => (start === undefined ? [] : start / PART_BYTES)),
    intact: () => readFileSync(path).equals(shard),
  };
}

test('a large file comes over a few connections and one link, and goes on after a pause', async () => {
  const { hub, path, download, parts, intact } = await prepare();
  hub.inject(({ start }) => start === PART_BYTES, { stallAfter: 1000 });
  const pause = new AbortController();
  const paused = download(pause.signal);
  await expect.poll(() => parts().toSorted()).toEqual([0, 1, 2, 3, 4]);
  pause.abort();
  await expect(paused).rejects.toMatchObject({ name: 'AbortError' });
  // Parts behind the stalled one would have left a hole.
  expect(statSync(path).size).toBe(PART_BYTES);

  hub.inject(({ start }) => start === 3 * PART_BYTES, { dropAfter: 1000 });
  await download();
  expect(intact()).toBe(true);
  expect(hub.log.filter(({ kind }) => kind === 'resolve')).toHaveLength(1);
});

test('a server that ignores ranges is not asked for every part', async () => {
  const { hub, download, parts, intact } = await prepare();
  hub.fault = () => 'ignore-range';
  await download();
  expect([parts(), intact()]).toEqual([[0, 1], true]);
});
