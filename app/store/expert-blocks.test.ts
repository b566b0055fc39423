import { rmSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { ALIGNMENT, type ExpertLayout } from '../addon';
import { sumBy } from '../base/numbers';
import { openFolderSource } from '../checkpoint/folder-source';
import {
  decoderFixture,
  smallKimi,
  tensorsIn,
  writeShards,
} from '../checkpoint/testing/checkpoints';
import { beginInstall, installCheckpoint, installTiny, unwatched } from '../models/testing/install';
import { inBlocks } from './expert-blocks';
import { installShards } from './install';
import { readLayout, revisionOf } from './layout';
import { contentsHash, encodingsOf, extentsOf } from './testing/contents';
import { fileLike, overwrite, truncateLayer, weightsFile } from './testing/faults';
import { repair } from './testing/repair';

/** As version 0.1 gave it, in the released order. */
const TINY_REVISION = '179a389c44933f13f513f73dec6f652a';

/** Gate, down and up, each followed by its scales, on multiples of 64 bytes. */
function releasedLayout(rows: number, columns: number): ExpertLayout {
  const pad = (bytes: number) => Math.ceil(bytes / 64) * 64;
  const [codes, scales] = [pad((rows * columns) / 2), pad((rows * columns) / 32)];
  const [gate, down, up] = [0, 1, 2].map((n) => {
    const offset = n * (codes + scales);
    return { encoding: 'mxfp4' as const, rows, columns, offset, scaleOffset: offset + codes };
  });
  return { firstBlob: 0, count: 1, gate, up, down };
}

test.each([
  ["Kimi K3's", 3072, 3584, 5_849_088],
  ['padded', 32, 32, 768],
  ['with no room for padding', 13, 32 * 49, 10_880],
])('matrices lie as gate, up and down: %s', (_, rows, columns, stride) => {
  const { gate, up, down } = inBlocks(releasedLayout(rows, columns))!;
  expect([gate.offset, up.offset, down.offset]).toEqual([0, stride, 2 * stride]);
});

test('a new install has blocks, and the revision that the released order has', async () => {
  const { store, layout } = await installTiny({ drives: 1 });
  expect(encodingsOf(layout)).toEqual(['mxfp4-blocks']);
  expect([store.manifest.version, revisionOf(store.manifest)]).toEqual([2, TINY_REVISION]);

  const standard = await installCheckpoint(decoderFixture('qwen3-moe'), { drives: 1 });
  expect(standard.store.manifest.version).toBe(1);
});

test.each([
  [1, 'mxfp4'],
  [undefined, 'mxfp4-blocks'],
] as const)(
  'an install of version %s, stopped inside a layer, ends in %s',
  async (version, encoding) => {
    const folder = await smallKimi();
    const whole = await installCheckpoint(folder, { drives: 1, version: 1 });
    const tensors = tensorsIn(folder);
    const cut = Object.keys(tensors).findIndex((name) =>
      name.endsWith('experts.2.w2.weight_scale'),
    );
    writeShards(folder, tensors, (place) => Number(place >= cut));
    const source = await openFolderSource(folder);
    const { store, checkpoint } = await beginInstall(source, { drives: 1, version });
    const stopping = new AbortController();
    store.onChange = () => stopping.abort();
    const stopped = installShards(store, checkpoint, {
      ...unwatched,
      advance: async () => stopping.signal.throwIfAborted(),
    });
    await expect(stopped).rejects.toThrow('aborted');
    const [first, second] = checkpoint.shards.map((shard) => checkpoint.layersIn(shard));
    expect(first.at(-1)).toBe(second[0]);

    await installShards(store, checkpoint, unwatched);
    expect(encodingsOf(await readLayout(store))).toEqual([encoding]);
    expect(store.manifest.version).toBe(version ?? 2);
    expect(revisionOf(store.manifest)).toBe(revisionOf(whole.store.manifest));
  },
);

test.each([1, undefined] as const)('repair keeps the encoding of version %s', async (version) => {
  const options = { drives: 1, version };
  const { store, layout, checkpoint } = await installCheckpoint(await smallKimi(), options);
  const expected = [await contentsHash(layout), revisionOf(store.manifest)];
  truncateLayer(layout, 0, 1);
  rmSync(fileLike(layout.drives[0].folder, /^layer-002.*table$/));
  await repair(store, checkpoint);

  const repaired = await readLayout(store);
  expect(encodingsOf(repaired)).toEqual(encodingsOf(layout));
  expect([await contentsHash(repaired), revisionOf(store.manifest)]).toEqual(expected);
});

test.each([0, 1, 2])('of an expert in blocks, only chunk %i is fetched', async (chunk) => {
  const { store, layout, checkpoint } = await installCheckpoint(await smallKimi(), { drives: 1 });
  const expected = await contentsHash(layout);
  const { offset } = extentsOf(layout.layers[1]).find(
    ({ blob }) => blob === layout.layers[1].experts!.firstBlob,
  )!;
  overwrite(weightsFile(layout, 0, 1), offset + chunk * ALIGNMENT, Buffer.alloc(100));
  await checkpoint.recipe(1, unwatched.signal);
  const readRange = vi.spyOn(checkpoint.source, 'readRange');
  await repair(store, checkpoint);

  const bytes = sumBy(readRange.mock.calls, ([, , target]) => target.length);
  // The block at either end may be cut.
  expect(bytes).toSatisfy((count) => count > 0 && count <= ALIGNMENT + 2 * 17);
  expect(await contentsHash(layout)).toBe(expected);
});
