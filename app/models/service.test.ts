import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { unplug, zeroChunk } from '../store/testing/faults';
import { tinyCheckpoint } from '../testing/folders';
import { decoderFixture } from '../checkpoint/testing/checkpoints';
import { makeDrives } from './testing/install';
import { from, installed, installing, name, patiently, start } from './testing/service';

describe('installing', () => {
  test('goes into the data folder when no drive is given, and notifies', async () => {
    const { call, home, context } = start();
    const notice = vi.fn();
    context.on('system.notice', notice);
    await call('install', { source: from(decoderFixture('llama')), name: undefined, drives: [] });
    expect(await call('wait', { name: 'LLAMA' })).toMatchObject({
      name: 'llama',
      status: 'ready',
      task: null,
      drives: [{ folder: join(home, 'models') }],
    });
    expect(notice).toHaveBeenCalledWith(expect.objectContaining({ title: 'llama is installed' }));
  });

  test('is not ready half-way, stays paused over a restart, and resumes', async () => {
    const first = await installing();
    await expect(first.open()).rejects.toThrow('small is not fully installed');
    await first.call('pause');
    await expect(first.call('wait')).rejects.toThrow('The install of small is paused');
    await first.stop();

    const { call, task } = start(first.home);
    await call('list');
    expect(task()).toMatchObject({ state: 'paused', maxBytesPerSecond: 1000 });
    await call('capSpeed', { maxBytesPerSecond: 0 });
    await call('resume');
    expect((await call('wait')).status).toBe('ready');
  });

  test('goes on by itself after a restart', async () => {
    const first = await installing();
    await first.stop();
    const { call, models } = start(first.home);
    await call('capSpeed', { maxBytesPerSecond: 0 });
    await expect.poll(() => models.get(name).status, patiently).toBe('ready');
  });

  test('waits for a drive that vanishes, and leaves its mount point alone', async () => {
    const { call, drives, task } = await installing();
    const { folder } = drives[1];
    const plugIn = unplug(folder);
    mkdirSync(folder);
    await call('capSpeed', { maxBytesPerSecond: 0 });
    await expect.poll(task, patiently).toMatchObject({ state: 'waiting' });
    expect(task()!.message).toContain(`${folder} is missing`);
    expect(readdirSync(folder)).toEqual([]);

    plugIn();
    await call('wait');
    expect((await call('verify')).drives).toEqual([]);
  });

  test('can be removed half-way', async () => {
    const { call, drives } = await installing();
    expect(await call('remove')).toEqual({ leftBehind: [] });
    expect(await call('list')).toEqual([]);
    expect(drives.flatMap(({ folder }) => readdirSync(folder))).toEqual([]);
  });

  test.each([
    [([a]) => ({ drives: [a, { folder: `${a.folder}/.` }] }), /drive 1 is listed twice/],
    [([a]) => ({ drives: [{ folder: `${a.folder}/gone` }] }), /drive 1\/gone does not exist/],
    [([a]) => ({ drives: [{ ...a, capBytes: 1e6 }] }), /short of space.*drive 1 has 1 MB/],
    [(drives) => ({ drives, copies: 3 }), '3 copies need 3 drives, not 2'],
    [(drives) => ({ drives, name: 'two\nlines' }), "can't name a model"],
  ])('refuses a bad request and leaves nothing: %$', async (request, message) => {
    const { call } = start();
    const drives = makeDrives(2);
    const input = { source: from(tinyCheckpoint), ...request(drives) };
    await expect(call('install', input)).rejects.toThrow(message);
    expect(await call('list')).toEqual([]);
    expect(drives.flatMap(({ folder }) => readdirSync(folder))).toEqual([]);
  });

  test('again changes nothing, and never takes over a name or other drives', async () => {
    const { call, checkpoint, drives } = await installed();
    const again = (folder, on) => call('install', { source: from(folder), drives: on });
    expect((await again(checkpoint, drives)).status).toBe('ready');
    await expect(again(tinyCheckpoint, drives)).rejects.toThrow(`a model from ${checkpoint}`);
    await expect(again(checkpoint, drives.slice(1))).rejects.toThrow('small is already on');
  });
});

describe('drives that come and go', () => {
  test('a model is listed without its drive, which is named and never recreated', async () => {
    const first = await installed();
    await first.stop();
    const { folder } = first.drives[0];
    const plugIn = unplug(folder);
    const { call, open, contents } = start(first.home);
    const drives = [{ folder, present: false }, { present: true }, { present: true }];
    expect(await call('list')).toMatchObject([{ status: 'ready', available: false, drives }]);
    for (const use of [open, () => call('repair'), () => call('move', { drives: first.drives })]) {
      await expect(use()).rejects.toThrow(`The drive ${folder} is missing`);
    }
    plugIn();
    expect(await contents()).toBe(first.expected);
  });

  test('swapped mount points just work, and whoever has the model open is told', async () => {
    const { drives, user, open, contents, expected } = await installed();
    const before = (await open()).drives.map(({ folder }) => folder);
    const [a, b] = drives.map(({ folder }) => folder);
    unplug(a);
    await expect.poll(() => user.onDrive.mock.calls, patiently).toEqual([[0, null]]);
    renameSync(b, a);
    renameSync(`${a} unplugged`, b);
    const moves = [
      [0, before[1]],
      [1, before[0]],
    ];
    await expect.poll(() => user.onDrive.mock.calls.slice(1), patiently).toEqual(moves);
    expect(await contents()).toBe(expected);
  });

  test('another computer adopts the drives wherever they are, one at a time', async () => {
    const { drives, expected } = await installed({ count: 2 });
    for (const { folder } of drives) unplug(folder);
    const [a, b] = drives.map(({ folder }) => `${folder} unplugged`);
    const { call, contents } = start();
    expect(await call('adopt', { folders: [a] })).toMatchObject([{ name, available: false }]);
    expect(await call('adopt', { folders: [b] })).toMatchObject([{ name, available: true }]);
    expect(await contents()).toBe(expected);
  });

  test('removing closes the model, and says what a missing drive keeps', async () => {
    const { call, drives, user } = await installed();
    unplug(drives[2].folder);
    const leftBehind = [expect.stringContaining(drives[2].folder)];
    expect(await call('remove')).toEqual({ leftBehind });
    expect(user.onRevoke).toHaveBeenCalledWith('small was removed.');
    expect(readdirSync(drives[0].folder)).toEqual([]);
  });
});

describe('moving', () => {
  test('adds, copies, replaces and retires with no source', async () => {
    const { checkpoint, drives, move, contents, expected, call, user, models } = await installed();
    const { revision } = models.get(name);
    rmSync(checkpoint, { recursive: true });
    const [a, b, c, d, e] = [...drives, ...makeDrives(2)];
    for (const [on, copies] of [
      [[a, b, c, d], 1],
      [[a, b, c, d], 2.5],
      [[e, b, c, d], 2],
      [[c], 1],
    ]) {
      user.onRevoke.mockClear();
      const moved = await move({ drives: on, copies });
      expect(moved).toMatchObject({ status: 'ready', revision, copies, drives: on });
      expect(user.onRevoke).toHaveBeenCalledOnce();
      expect(await contents()).toBe(expected);
      expect((await call('verify')).drives).toEqual([]);
    }
    expect([a, b, d, e].flatMap(({ folder }) => readdirSync(folder))).toEqual([]);
  });

  test.each([1, 2])('replaces a lost drive at its own path, with copies: %i', async (copies) => {
    const { checkpoint, drives, move, contents, expected } = await installed({ copies });
    if (copies === 2) rmSync(checkpoint, { recursive: true });
    rmSync(drives[0].folder, { recursive: true });
    mkdirSync(drives[0].folder);
    await expect(move({ drives, copies })).rejects.toThrow(`${drives[0].folder} is missing`);
    await move({ drives: drives.with(0, { ...drives[0], replacesMissing: true }), copies });
    expect(await contents()).toBe(expected);
  });

  test('stops at damage that has no copy, and goes on once it is repaired', async () => {
    const { checkpoint, drives, move, contents, expected, call, open, task } = await installed();
    zeroChunk(await open(), 0, 1);
    unplug(checkpoint);
    await expect(move({ drives: drives.slice(1) })).rejects.toThrow(`${drives[0].folder} has no`);
    expect(task()).toMatchObject({ kind: 'move', state: 'failed' });

    await call('repair', { source: from(`${checkpoint} unplugged`) });
    expect(await contents()).toBe(expected);
    await call('resume');
    expect((await call('wait')).drives).toHaveLength(2);
    expect(await contents()).toBe(expected);
  });
});
