import { readdirSync, rmSync, truncateSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { Checkpoint } from '../checkpoint/checkpoint';
import { openFolderSource } from '../checkpoint/folder-source';
import {
  copyCheckpoint,
  decoderFixture,
  tensorsIn,
  writeShards,
} from '../checkpoint/testing/checkpoints';
import { installCheckpoint, installTiny, unwatched } from '../models/testing/install';
import { tinyDeepSeek } from '../testing/folders';
import { findTextFolder, readLayout } from './layout';
import { contentsHash } from './testing/contents';
import {
  fileLike,
  overwrite,
  truncateLayer,
  unplug,
  weightsFile,
  zeroChunk,
} from './testing/faults';
import { repair } from './testing/repair';
import { verifyStore } from './verify';

const small = decoderFixture('qwen3-moe');
const verify = (store) => verifyStore(store, unwatched);

describe.each([
  ['a zeroed chunk', (layout) => zeroChunk(layout, 1, 0)],
  ['a truncated file', (layout) => truncateLayer(layout, 1, 0)],
  ['a deleted file', (layout) => rmSync(weightsFile(layout, 1, 0))],
])('%s', (_, damage) => {
  test('is found on its drive, and restored from the source', async () => {
    const { store, layout, folders, checkpoint } = await installCheckpoint(small);
    const expected = await contentsHash(layout);
    damage(layout);

    const { drives, lostChunks } = await verify(store);
    expect(drives).toMatchObject([{ folder: folders[1], damagedChunks: lostChunks }]);
    await expect(repair(store)).rejects.toThrow(`on ${folders[1]} has no good copy`);
    const report = await repair(store, checkpoint);
    expect(report).toMatchObject({ fetchedChunks: lostChunks, copiedChunks: 0 });
    expect(await contentsHash(layout)).toBe(expected);
    expect((await verify(store)).drives).toEqual([]);
  });

  test('is restored from a copy, with no source', async () => {
    const { store, layout } = await installCheckpoint(small, { copies: 2 });
    damage(layout);
    const { drives, lostChunks } = await verify(store);
    expect(lostChunks).toBe(0);
    expect((await repair(store)).copiedChunks).toBe(drives[0].damagedChunks);
    expect((await verify(store)).drives).toEqual([]);
  });
});

test("DeepSeek's FP8 panels, tables and experts are restored from the source", async () => {
  const { store, layout, checkpoint } = await installCheckpoint(tinyDeepSeek);
  expect(store.manifest.version).toBe(4);
  for (const drive of layout.drives.keys()) rmSync(weightsFile(layout, drive, 1));
  expect((await repair(store, checkpoint)).fetchedChunks).toBe(layout.layers[1].checksums.length);
  expect((await verify(store)).drives).toEqual([]);
});

test('a drive that keeps nothing is not called mended', async (context) => {
  const { store, layout, folders } = await installCheckpoint(small, { drives: 2, copies: 2 });
  zeroChunk(layout, 1, 0);
  const file = await open(weightsFile(layout, 1, 0));
  const write = vi.spyOn(Object.getPrototypeOf(file), 'write');
  write.mockImplementation(async (_data, _start, bytesWritten) => ({ bytesWritten }));
  context.onTestFinished(() => (write.mockRestore(), file.close()));
  await expect(repair(store)).rejects.toThrow(`${folders[1]} loses what is written to it`);
});

test('only the damaged range is fetched', async () => {
  const { store, layout, checkpoint } = await installTiny({ drives: 1 });
  const embedding = layout.layers[9].tensors['embed_tokens.weight'].panels[0].blob;
  zeroChunk(layout, 0, 9, (blob) => blob === embedding);
  await checkpoint.recipe(9, unwatched.signal);
  const readRange = vi.spyOn(checkpoint.source, 'readRange');
  await repair(store, checkpoint);
  expect(readRange.mock.calls.map(([, , target]) => target.length)).toEqual([16_384]);
  expect((await verify(store)).drives).toEqual([]);
});

test('transposed and packed panels are rebuilt too', async () => {
  const { store, layout, checkpoint } = await installTiny({ drives: 1 });
  truncateLayer(layout, 0, 3);
  await repair(store, checkpoint);
  expect((await verify(store)).drives).toEqual([]);
});

test.each([
  ['chunks', /^layer-000.*weights$/],
  ['a table', /^layer-000.*table$/],
])('a source with other weights does not replace lost %s', async (_, lost) => {
  const { store, layout } = await installCheckpoint(small, { drives: 1 });
  const [folder, tensors] = [copyCheckpoint(small), tensorsIn(small)];
  new Uint8Array(tensors['model.layers.0.input_layernorm.weight'].buffer)[0] ^= 1;
  writeShards(folder, tensors);
  truncateSync(fileLike(layout.drives[0].folder, lost));

  const other = await Checkpoint.open(await openFolderSource(folder), unwatched.signal);
  await expect(repair(store, other)).rejects.toThrow(`${folder} has other weights`);
  expect((await verify(store)).drives).toHaveLength(1);
});

describe.each([/^manifest$/, /^layer-001.*table$/, /^config.json$/])('damage to %s', (name) => {
  test('is read around, reported, and healed from another drive', async () => {
    const { store, layout, folders } = await installCheckpoint(small);
    overwrite(fileLike(layout.drives[0].folder, name), 100, Buffer.from('??'));

    expect(await readLayout(store)).toEqual(layout);
    const damagedFiles = [expect.stringMatching(name)];
    expect((await verify(store)).drives).toMatchObject([{ folder: folders[0], damagedFiles }]);
    expect((await repair(store)).restoredFiles).toBe(1);
    expect((await verify(store)).drives).toEqual([]);
  });

  test('on the only drive is repaired too', async () => {
    const { store, layout, checkpoint } = await installCheckpoint(small, { drives: 1 });
    const expected = await contentsHash(layout);
    truncateSync(fileLike(layout.drives[0].folder, name), 10);
    await repair(store, checkpoint);
    expect((await verify(store)).drives).toEqual([]);
    expect(await contentsHash(await readLayout(store))).toBe(expected);
  });
});

test('a damaged tokenizer is never handed out', async () => {
  const { store, layout, folders } = await installCheckpoint(small, { drives: 2 });
  truncateSync(join(layout.drives[0].folder, 'tokenizer.json'), 10);
  expect(await findTextFolder(store)).toBe(layout.drives[1].folder);
  rmSync(join(layout.drives[1].folder, 'tokenizer.json'));
  await expect(findTextFolder(store)).rejects.toThrow(`is damaged on ${folders.join(', ')}`);
});

test('a missing drive is named, and with copies is not needed', async () => {
  const striped = await installCheckpoint(small);
  unplug(striped.folders[2]);
  await expect(readLayout(striped.store)).rejects.toThrow(`${striped.folders[2]} is missing`);

  const { store, layout, folders } = await installCheckpoint(small, { copies: 2 });
  const expected = await contentsHash(layout);
  rmSync(layout.drives[0].folder, { recursive: true });
  expect(await contentsHash(await readLayout(store))).toBe(expected);
  expect(await verify(store)).toMatchObject({
    lostChunks: 0,
    drives: [{ folder: folders[0], missing: true }],
  });
  await repair(store);
  expect(readdirSync(folders[0])).toEqual([]);
});
