import { mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { listMountPoints } from '../drives/mounts';
import { unplug } from '../store/testing/faults';
import { copyTree, treeOf } from '../store/testing/trees';
import { scratchFolder } from '../testing/folders';
import { makeDrives } from './testing/install';
import { from, installed, name, start } from './testing/service';

vi.mock('../drives/mounts', () => ({ listMountPoints: vi.fn(async () => []) }));

const foldersOf = (drives) => drives.map(({ folder }) => folder);

describe('copies of drives', () => {
  test.each([
    [1, 1],
    [2, 2],
    [2, 1],
  ])('of %i drives, %i copies are adopted and removed, and no original', async (count, chosen) => {
    const originals = foldersOf((await installed({ count })).drives);
    const before = originals.map(treeOf);
    const copies = originals.slice(0, chosen).map((folder) => copyTree(folder));
    const first = start();
    const [{ drives }] = await first.call('adopt', { folders: copies });
    expect(foldersOf(drives.filter(({ present }) => present))).toEqual(copies);
    await first.stop();

    await start(first.home).call('remove');
    expect(copies.flatMap((folder) => readdirSync(folder))).toEqual([]);
    expect(originals.map(treeOf)).toEqual(before);
  });

  test('adopting one of the original drives finds the others', async () => {
    const [a] = foldersOf((await installed()).drives);
    expect(await start().call('adopt', { folders: [a] })).toMatchObject([{ available: true }]);
  });

  test('a known model goes to the copy that is adopted, unless both are chosen', async () => {
    const { call, drives, user, open } = await installed({ count: 1 });
    const [a] = foldersOf(drives);
    const [before, copy] = [treeOf(a), copyTree(a)];
    await open();
    await expect(call('adopt', { folders: [a, copy] })).rejects.toThrow('hold the same drive');
    expect(foldersOf((await call('adopt', { folders: [copy] }))[0].drives)).toEqual([copy]);
    expect(user.onDrive).toHaveBeenCalledWith(0, expect.stringContaining(copy));
    await call('remove');
    expect([treeOf(a), treeOf(copy)]).toEqual([before, {}]);
  });

  test('a backup on another volume is not taken for an unplugged drive, as the drive is', async () => {
    const { call, drives } = await installed({ count: 1 });
    const [a] = foldersOf(drives);
    const volumes = [scratchFolder(), scratchFolder()];
    const [backup, remounted] = volumes.map((volume) => join(volume, basename(a)));
    vi.mocked(listMountPoints).mockResolvedValue(volumes);
    copyTree(a, backup);
    unplug(a);
    expect((await call('get')).available).toBe(false);
    renameSync(`${a} unplugged`, remounted);
    expect((await call('get')).drives).toMatchObject([{ folder: remounted, present: true }]);
  });

  test('nor is it taken for a drive that this computer has never seen', async () => {
    const [a, b] = foldersOf((await installed({ count: 2 })).drives);
    const volume = scratchFolder();
    vi.mocked(listMountPoints).mockResolvedValue([volume]);
    copyTree(b, join(volume, basename(b)));
    unplug(b);
    expect(await start().call('adopt', { folders: [a] })).toMatchObject([{ available: false }]);
  });

  test('a copy from before a move is used whole or not at all', async () => {
    const { call, drives, move, contents, expected } = await installed({ count: 2 });
    const old = foldersOf(drives).map((folder) => copyTree(folder));
    await move({ drives, copies: 2 });
    const before = [...old, ...foldersOf(drives)].map(treeOf);

    await expect(call('adopt', { folders: [old[0]] })).rejects.toThrow('does not match its other');
    expect(await call('adopt', { folders: old })).toMatchObject([{ copies: 1, available: true }]);
    expect(await contents()).toBe(expected);
    expect([...old, ...foldersOf(drives)].map(treeOf)).toEqual(before);
  });

  test('an old copy that is put back in place is kept, and can be adopted', async () => {
    const { call, drives, move, contents, expected } = await installed({ count: 2 });
    const old = foldersOf(drives).map((folder) => copyTree(folder));
    await move({ drives, copies: 2 });
    for (const [n, { folder }] of drives.entries()) {
      rmSync(folder, { recursive: true });
      renameSync(old[n], folder);
    }
    await call('list');
    await call('adopt', { folders: foldersOf(drives) });
    expect(await contents()).toBe(expected);
  });

  test('replacing a drive by its copy ends on the copy, and empties the drive', async () => {
    const { drives, move, contents, expected, checkpoint } = await installed({ count: 2 });
    rmSync(checkpoint, { recursive: true });
    const [a, b] = drives;
    const copy = { ...b, folder: copyTree(b.folder) };
    expect((await move({ drives: [a, copy] })).drives).toMatchObject([a, copy]);
    expect(readdirSync(b.folder)).toEqual([]);
    expect(await contents()).toBe(expected);
  });

  test('Locate takes only the folder of that very drive', async () => {
    const { call, drives } = await installed({ count: 2 });
    const [a, b] = foldersOf(drives);
    const other = await installed({ count: 1 });
    unplug(b);
    const driveId = (await call('get')).drives[1].id;
    const locate = (folder) => call('locate', { driveId, folder });
    await expect(locate(a)).rejects.toThrow(`${a} is another of the drives of small`);
    await expect(locate(other.drives[0].folder)).rejects.toThrow('holds no part of small');
    expect(await call('list')).toMatchObject([{ available: false }]);
    await locate(`${b} unplugged`);
    expect(await call('list')).toMatchObject([{ available: true }]);
  });
});

describe("what lies in a store's folder", () => {
  test('no drive may, by any path and for any model', async () => {
    const { call, drives, checkpoint } = await installed({ count: 2 });
    const { storeFolder } = (await call('get')).drives[1];
    const [inner, link] = [join(storeFolder, 'inner'), join(scratchFolder(), 'link')];
    mkdirSync(inner);
    symlinkSync(inner, link);
    for (const folder of [storeFolder, inner, link]) {
      const refusal = `${folder} can't be a drive, as ${storeFolder} belongs to`;
      await expect(call('move', { drives: [...drives, { folder }] })).rejects.toThrow(refusal);
      const install = { name: 'other', source: from(checkpoint), drives: [{ folder }] };
      await expect(call('install', install)).rejects.toThrow(refusal);
    }
    const own = makeDrives(1, join(scratchFolder(), 'mine.noindex'));
    expect((await call('planMove', { drives: own })).shortfallBytes).toBe(0);
  });

  test("the user's files and another model outlast a move, a retirement and a removal", async () => {
    const { call, drives, move } = await installed({ count: 2 });
    const stores = (await call('get')).drives.map(({ storeFolder }) => storeFolder);
    const nested = await installed({ count: 1 });
    const theirs = ['notes.txt', 'layer-notes.txt', 'manifest.bak', 'drive-list', 'staging/mine'];
    const planted = stores.map((store) => {
      const own = treeOf(store);
      copyTree(nested.drives[0].folder, store);
      for (const file of theirs) {
        mkdirSync(dirname(join(store, file)), { recursive: true });
        writeFileSync(join(store, file), file);
      }
      return Object.fromEntries(Object.entries(treeOf(store)).filter(([file]) => !own[file]));
    });
    await move({ drives: drives.slice(0, 1) });
    expect(await call('remove')).toEqual({ leftBehind: [] });
    expect(stores.map(treeOf)).toEqual(planted);
  });
});

describe('a bad record', () => {
  async function withBadRecord(column, value) {
    const first = await installed({ count: 1 });
    await first.call('install', { name: 'other', source: from(first.checkpoint), drives: [] });
    await first.call('wait', { name: 'other' });
    await first.stop();
    first.context.database
      .prepare(`UPDATE models SET ${column} = ? WHERE name = ?`)
      .run(value, name);
    return { ...first, ...start(first.home) };
  }

  test.each([
    ['manifest', '{"vers'],
    ['manifest', '{}'],
    ['locations', '[3]'],
  ])('of %s %s stops no other model, and its drives can be adopted', async (column, value) => {
    const { call, drives, contents, expected } = await withBadRecord(column, value);
    expect(await call('list')).toMatchObject([{ name: 'other', available: true }]);
    await expect(call('verify')).rejects.toThrow('record of small is damaged. Adopt its drives');
    expect(await call('adopt', { folders: foldersOf(drives) })).toMatchObject([{ name }]);
    expect(await call('unreadable')).toEqual([]);
    expect(await contents()).toBe(expected);
  });

  test('can be removed, which deletes no file', async () => {
    const { call, drives, home, stop } = await withBadRecord('manifest', 'null');
    const before = treeOf(drives[0].folder);
    expect(await call('unreadable')).toMatchObject([{ name }]);
    expect(await call('remove')).toEqual({ leftBehind: [], onlyForgotten: true });
    await stop();
    expect(await start(home).call('unreadable')).toEqual([]);
    expect(treeOf(drives[0].folder)).toEqual(before);
  });

  test.each([
    ['damage', '{"dri'],
    ['wanted', 7],
    ['locations', '[["an id","/where/the/first/release/saw/it"]]'],
  ])('of %s %s costs nothing', async (column, value) => {
    const { contents, expected } = await withBadRecord(column, value);
    expect(await contents()).toBe(expected);
  });
});

test('an install that would change nothing does not seem to succeed', async () => {
  const { call, checkpoint, drives } = await installed();
  const again = (more) => call('install', { source: from(checkpoint), drives, ...more });
  await expect(again({ name: 'Small' })).rejects.toThrow('already a model named small');
  await expect(again({ copies: 2 })).rejects.toThrow('already installed with other copies');
});
