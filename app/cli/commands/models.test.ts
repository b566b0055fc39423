import { readdirSync, rmSync, watch } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startTestHost } from '../../host/testing/host';
import {
  copyCheckpoint,
  decoderFixture,
  smallKimi,
  tensorsIn,
  writeShards,
} from '../../checkpoint/testing/checkpoints';
import { installCheckpoint, installThrough, makeDrives } from '../../models/testing/install';
import { findStores } from '../../store/discovery';
import { readLayout } from '../../store/layout';
import { contentsHash, encodingsOf } from '../../store/testing/contents';
import { truncateLayer, unplug } from '../../store/testing/faults';
import { scratchFolder } from '../../testing/folders';
import { runCli, startCli } from '../testing/cli';

const small = decoderFixture('qwen3-moe');

const layoutOn = async (folders) => readLayout((await findStores(folders))[0]);
const filesOn = (folder) => readdirSync(folder, { recursive: true });

/** Runs a command, and kills it when it has changed `folder` that many times. */
async function runUntil(changes: number, folder: string, args: string[], home: string) {
  const { child, finished } = startCli(args, { home });
  let seen = 0;
  const watcher = watch(folder, () => ++seen === changes && child.kill('SIGKILL'));
  const { code } = await finished;
  watcher.close();
  return { code, seen };
}

/** Runs `attempt` unbroken, and then with kills spread over all the changes that run made. */
async function killThroughout(
  attempt: (changes: number) => ReturnType<typeof runUntil>,
  kills = 6,
) {
  const { code, seen } = await attempt(Infinity);
  expect(code).toBe(0);
  const codes: unknown[] = [];
  for (let kill = 0; kill < kills; kill++) {
    codes.push((await attempt(1 + Math.floor((seen * kill) / kills))).code);
  }
  expect(codes.filter((exit) => exit === null).length).toBeGreaterThan(kills / 2);
}

test('installs, finds damage, repairs it and replaces a lost drive', async () => {
  const home = scratchFolder();
  const [a, b, c] = makeDrives(3).map(({ folder }) => folder);
  const run = (...args: string[]) => runCli([...args, '--model', 'small'], { home });
  const install = ['install', small, '--name', 'small', '--drive', a, '--drive', b];
  expect((await runCli(install, { home })).stdout).toContain('small (qwen3_moe): ready');
  const layout = await layoutOn([a, b]);
  const expected = await contentsHash(layout);

  truncateLayer(layout, 1, 0);
  const lastLine = expect.stringContaining(`The drive ${b} has damage: layer-000`);
  expect(await run('verify')).toMatchObject({ code: 1, lastLine });
  expect((await run('repair')).code).toBe(0);
  expect((await run('verify')).stdout).toContain('small is sound');

  unplug(a);
  expect((await run('verify')).lastLine).toContain(`The drive ${a} is missing`);
  expect((await run('replace-drive', a, c)).code).toBe(0);
  expect(await contentsHash(await layoutOn([b, c]))).toBe(expected);
  expect((await run('remove')).code).toBe(0);
  expect([b, c].flatMap(filesOn)).toEqual([]);
});

test('a command that meets damage says so, and mends it before it ends', async () => {
  const { client, home, stop } = await startTestHost();
  const { drives } = await installThrough(client, { folder: small, drives: 2, copies: 2 });
  await stop();
  const layout = await layoutOn(drives.map(({ folder }) => folder));
  const expected = await contentsHash(layout);
  for (const layer of layout.layers.keys()) truncateLayer(layout, 0, layer);

  const generate = ['generate', '--model', 'tiny', '--ids', '1,2', '--max-tokens', '2'];
  const { code, stderr } = await runCli(generate, { home });
  expect([code, stderr]).toEqual([0, expect.stringContaining(`${drives[0].folder} has damaged`)]);
  unplug(drives[1].folder);
  expect(await contentsHash(layout)).toBe(expected);
});

test('a folder with no tokenizer is warned of first, and listed as taking token ids', async () => {
  const folder = copyCheckpoint(small);
  rmSync(join(folder, 'tokenizer.json'));
  const { stdout, stderr } = await runCli(['install', folder], { home: scratchFolder() });
  expect(stderr.split('\n')[0]).toContain(`warning: ${folder} has no tokenizer`);
  expect(stdout).toContain('(qwen3_moe, token ids only): ready');
});

test('replaces two dead drives at once, from a source that has moved', async () => {
  const { client, home } = await startTestHost();
  const source = copyCheckpoint(small);
  const { drives } = await installThrough(client, { folder: source, drives: 3 });
  const [a, b, c] = drives.map(({ folder }) => folder);
  const [{ folder: d }] = makeDrives(1);
  const run = (...args: string[]) => runCli([...args, '--model', 'tiny'], { home });
  for (const folder of [a, b, source]) unplug(folder);

  expect((await run('replace-drive', a, d)).lastLine).toContain('add --give-up-missing');
  const stuck = await run('replace-drive', a, d, '--give-up-missing', '--limit', '1GB');
  expect(stuck).toMatchObject({ code: 1, stderr: expect.stringContaining('with --from') });
  expect((await client.call('models.list', {}))[0].task!.maxBytesPerSecond).toBe(1e9);
  expect((await run('resume', '--from', `${source} unplugged`)).code).toBe(0);
  const expected = await contentsHash((await installCheckpoint(small)).layout);
  expect(await contentsHash(await layoutOn([c, d]))).toBe(expected);
});

test('retiring a drive survives kill -9, and the model is whole at every point', async () => {
  const expected = await contentsHash((await installCheckpoint(small)).layout);
  await killThroughout(async (changes) => {
    const before = await startTestHost({ resumesWork: false });
    const { drives } = await installThrough(before.client, { folder: small, drives: 3 });
    await before.stop();
    const folders = drives.map(({ folder }) => folder);

    const args = ['retire-drive', folders[0], '--model', 'tiny'];
    const result = await runUntil(changes, drives[1].storeFolder, args, before.home);
    expect(await contentsHash(await layoutOn(folders))).toBe(expected);

    const { client, stop } = await startTestHost({ home: before.home, resumesWork: false });
    const staying = folders.slice(1).map((folder) => ({ folder }));
    await client.call('models.move', { name: 'tiny', drives: staying });
    expect((await client.call('models.wait', { name: 'tiny' })).drives).toMatchObject(staying);
    expect((await client.call('models.verify', { name: 'tiny' })).drives).toEqual([]);
    expect(filesOn(folders[0])).toEqual([]);
    expect(await contentsHash(await layoutOn(folders))).toBe(expected);
    await stop();
    return result;
  });
});

test('rewriting the experts survives kill -9, and the model is whole at every point', async () => {
  const checkpoint = await smallKimi();
  await killThroughout(async (changes) => {
    const { folders, layout } = await installCheckpoint(checkpoint, { drives: 2, version: 1 });
    const expected = await contentsHash(layout);
    const before = await startTestHost({ resumesWork: false });
    const [{ name, revision }] = await before.client.call('models.adopt', { folders });
    await before.stop();

    const args = ['rewrite-experts', '--model', name];
    const result = await runUntil(changes, layout.drives[0].folder, args, before.home);
    expect(await contentsHash(await layoutOn(folders))).toBe(expected);

    const { client, stop } = await startTestHost({ home: before.home, resumesWork: false });
    await client.call('models.rewrite', { name });
    expect(await client.call('models.wait', { name })).toMatchObject({ revision, damage: null });
    expect((await client.call('models.verify', { name })).drives).toEqual([]);
    expect(encodingsOf(await layoutOn(folders))).toEqual(['mxfp4-blocks']);
    expect(await contentsHash(await layoutOn(folders))).toBe(expected);
    await stop();
    return result;
  }, 4);
});

test('an import survives kill -9, with experts that span shards', async () => {
  const expected = await contentsHash((await installCheckpoint(small)).layout);
  const folder = copyCheckpoint(small);
  writeShards(folder, tensorsIn(small));
  await killThroughout(async (changes) => {
    const home = scratchFolder();
    const drives = makeDrives(2);
    const folders = drives.map((drive) => drive.folder);
    const first = await startTestHost({ home, resumesWork: false });
    const request = { source: { kind: 'folder', folder }, name: 'small', drives } as const;
    const begun = await first.client.call('models.install', { ...request, maxBytesPerSecond: 1 });
    await first.stop();

    const args = ['install', folder, '--name', 'small'];
    const result = await runUntil(changes, begun.drives[0].storeFolder, args, home);

    const { client, stop } = await startTestHost({ home, resumesWork: false });
    await client.call('models.install', request);
    await client.call('models.wait', { name: 'small' });
    expect((await client.call('models.verify', { name: 'small' })).drives).toEqual([]);
    expect(await contentsHash(await layoutOn(folders))).toBe(expected);
    expect(folders.flatMap(filesOn).filter((name) => /staging/.test(String(name)))).toEqual([]);
    await stop();
    return result;
  });
});
