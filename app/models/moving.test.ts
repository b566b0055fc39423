import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  copyCheckpoint,
  decoderFixture,
  tensorsIn,
  writeShards,
} from '../checkpoint/testing/checkpoints';
import { filesOf, REPOSITORY, StandInHub } from '../download/testing/hub';
import { contentsHash } from '../store/testing/contents';
import { unplug } from '../store/testing/faults';
import { copyTree } from '../store/testing/trees';
import { installCheckpoint, makeDrives } from './testing/install';
import { from, installed, installing, name, patiently, start } from './testing/service';

const small = decoderFixture('qwen3-moe');

/** Starts a move, and pauses it after its first layer. */
async function moveOneLayer({ models, call, task }, request) {
  models.yieldTo(() => task().doneBytes > 0);
  await call('move', request);
  await expect.poll(task, patiently).toMatchObject({ state: 'waiting' });
  await call('pause');
  models.yieldTo(() => false);
}

function withOtherWeights() {
  const [folder, tensors] = [copyCheckpoint(small), tensorsIn(small)];
  for (const { buffer } of Object.values(tensors)) new Uint8Array(buffer)[0] ^= 1;
  writeShards(folder, tensors, () => 0);
  return folder;
}

describe('a move half-way', () => {
  test('leaves the model usable, and says truly whether a missing drive matters', async () => {
    const host = await installed({ count: 2, copies: 2 });
    const { call, drives, contents, expected } = host;
    const [added] = makeDrives(1);
    await moveOneLayer(host, { drives: [drives[0], added], copies: 1 });
    expect(await contents()).toBe(expected);
    for (const [{ folder }, available] of [
      [drives[1], true],
      [added, false],
    ]) {
      const plugIn = unplug(folder);
      expect(await call('get')).toMatchObject({ status: 'moving', available });
      plugIn();
    }
  });

  test('goes back when it is cancelled, and empties the new drive', async () => {
    const host = await installed({ count: 2 });
    const { call, checkpoint, contents, expected } = host;
    rmSync(checkpoint, { recursive: true });
    const before = (await call('get')).drives;
    const added = makeDrives(1);
    await moveOneLayer(host, { drives: added });
    expect((await call('get')).canCancelMove).toBe(true);
    await call('cancelMove');
    expect(await call('wait')).toMatchObject({ status: 'ready', drives: before });
    expect(readdirSync(added[0].folder)).toEqual([]);
    expect(await contents()).toBe(expected);
    expect((await call('verify')).drives).toEqual([]);
    await expect(call('cancelMove')).rejects.toThrow('has no move that can be cancelled');
  });

  test('waits for a retiring drive that is unplugged, and empties it when it is back', async () => {
    const host = await installed();
    const { call, drives, task } = host;
    const [a, b, c] = drives;
    await moveOneLayer(host, { drives: [a, b] });
    const plugIn = unplug(c.folder);
    await call('move', { drives: [a, b], copies: 2 });
    const message = expect.stringContaining(`${c.folder} is missing`);
    await expect.poll(task, patiently).toMatchObject({ state: 'waiting', message });
    plugIn();
    expect((await call('wait')).drives).toHaveLength(2);
    expect(readdirSync(c.folder)).toEqual([]);
  });

  test('goes on without such a drive once that is asked for', async () => {
    const host = await installed();
    const [a, b, c] = host.drives;
    await moveOneLayer(host, { drives: [a, b] });
    unplug(c.folder);
    expect((await host.move({ drives: [a, b], giveUp: [c.folder] })).drives).toHaveLength(2);
    expect(await host.contents()).toBe(host.expected);
  });
});

describe('a move that needs its source, which has gone', () => {
  async function stuck() {
    const host = await installed({ count: 2 });
    const added = makeDrives(1)[0];
    const plugIn = unplug(host.drives[1].folder);
    unplug(host.checkpoint);
    await expect(host.move({ drives: [host.drives[0], added] })).rejects.toThrow('fetched again');
    return { ...host, added, plugIn };
  }

  test('can be cancelled while the drive is still missing', async () => {
    const { call, drives, added, plugIn, contents, expected } = await stuck();
    await call('cancelMove');
    expect(await call('wait')).toMatchObject({ status: 'ready', available: false, drives });
    expect(readdirSync(added.folder)).toEqual([]);
    plugIn();
    expect(await contents()).toBe(expected);
    expect((await call('verify')).drives).toEqual([]);
  });

  test('goes on from where the source is now, and from no other model', async () => {
    const { call, checkpoint, contents, expected } = await stuck();
    const resume = (folder) => call('resume', { source: from(folder) });
    await expect(resume(decoderFixture('llama'))).rejects.toThrow('is not a copy of small');
    await expect(resume(withOtherWeights())).rejects.toThrow('has other weights');
    const source = from(`${checkpoint} unplugged`);
    await resume(source.folder);
    expect(await call('wait')).toMatchObject({ status: 'ready', source });
    expect(await contents()).toBe(expected);
  });
});

describe('a drive that dies', () => {
  test.each([0, 1])('during a download is replaced, and whole shards stay: %i', async (dead) => {
    const folder = copyCheckpoint(small);
    writeShards(folder, tensorsIn(small), (place) => place % 3);
    const hub = await StandInHub.start(filesOf(folder));
    vi.stubEnv('HF_ENDPOINT', hub.address());
    onTestFinished(() => void (vi.unstubAllEnvs(), hub.stop()));
    const isWhole = ({ file, start, end }) => start === 0 && end === hub.files.get(file)!.length;
    hub.fault = (asked) =>
      asked.file === 'part-2.safetensors' && isWhole(asked) ? { stallAfter: 1000 } : undefined;
    const { call, models, contents } = start();
    // The roomier drive, which is the first, holds the downloads.
    const drives = makeDrives(2).map((drive, n) => ({ ...drive, capBytes: 1e9 / (n + 1) }));
    await call('install', { source: { kind: 'hub', repository: REPOSITORY }, drives });
    const tables = () => readdirSync(models.get(name).drives[0].storeFolder).join();
    await expect.poll(tables, patiently).toMatch(/g3\.table/);
    await expect.poll(tables, patiently).not.toMatch(/g2\.table/);

    rmSync(drives[dead].folder, { recursive: true });
    mkdirSync(drives[dead].folder);
    await call('pause');
    hub.fault = () => undefined;
    hub.log.length = 0;
    await call('move', { drives: drives.with(dead, { ...drives[dead], replacesMissing: true }) });
    expect((await call('wait')).status).toBe('ready');
    expect(await contents()).toBe(await contentsHash((await installCheckpoint(small)).layout));
    expect((await call('verify')).drives).toEqual([]);
    // Parts of experts that span shards were lost with the drive that held the downloads.
    const again = hub.log.filter((asked) => /^part-[01]/.test(asked.file!) && isWhole(asked));
    expect(again.length > 0).toBe(dead === 0);
  });

  test('as the only one is replaced from the source, but never by an older copy', async () => {
    const { drives, move, contents, expected } = await installed({ count: 1 });
    const old = { ...drives[0], folder: copyTree(drives[0].folder) };
    const [second, third] = makeDrives(2);
    await move({ drives: [second] });
    unplug(second.folder);
    await expect(move({ drives: [old] })).rejects.toThrow(`${old.folder} holds an older copy`);
    expect(await move({ drives: [third] })).toMatchObject({ status: 'ready', drives: [third] });
    expect(await contents()).toBe(expected);
  });
});

test('an import goes on from where its folder has moved to', async () => {
  const { call, task, contents } = start();
  const folder = copyCheckpoint(small);
  await call('install', { source: from(folder), drives: makeDrives(1), maxBytesPerSecond: 1 });
  await call('pause');
  renameSync(folder, `${folder} moved`);
  await call('capSpeed', { maxBytesPerSecond: 0 });
  await call('resume');
  await expect.poll(task, patiently).toMatchObject({ state: 'failed' });
  await call('resume', { source: from(`${folder} moved`) });
  await call('wait');
  expect(await contents()).toBe(await contentsHash((await installCheckpoint(small)).layout));
});

describe('limits and progress', () => {
  test("a move has its own speed limit, and not the install's", async () => {
    const { call, drives } = await installed({ count: 2, maxBytesPerSecond: 5e8 });
    const limitOf = async (request) => (await call('move', request)).task.maxBytesPerSecond;
    expect(await limitOf({ drives, copies: 2 })).toBe(0);
    expect(await limitOf({ drives, copies: 1.5, maxBytesPerSecond: 7e8 })).toBe(7e8);
  });

  test("a drive's cap is shown, kept, and lifted only when that is asked for", async () => {
    const { drives, move } = await installed({ count: 1 });
    const capAfter = async (capBytes) =>
      (await move({ drives: [{ ...drives[0], capBytes }] })).drives[0].capBytes;
    expect(await capAfter(1e9)).toBe(1e9);
    expect(await capAfter(undefined)).toBe(1e9);
    expect(await capAfter(null)).toBeUndefined();
  });

  test('a pause in the first shard shows how far it had come, after a restart too', async () => {
    const first = await installing();
    const { doneBytes } = first.task()!;
    await first.call('pause');
    await first.stop();
    expect(start(first.home).task()!.doneBytes).toBeGreaterThanOrEqual(doneBytes);
  });
});
