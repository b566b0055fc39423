import { readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyCheckpoint } from '../checkpoint/testing/checkpoints';
import { runCli } from '../cli/testing/cli';
import { filesOf, REPOSITORY } from '../download/testing/hub';
import { serveHub } from '../download/testing/serve';
import { readManifest } from '../store/manifest';
import { zeroChunk } from '../store/testing/faults';
import { writeRandomDrafter } from '../synthetic/checkpoint';
import { scratchFolder, tinyCheckpoint, tinyDrafter } from '../testing/folders';
import { makeDrives } from './testing/install';
import { from, installed, patiently, start } from './testing/service';

const onHub = { kind: 'hub', repository: REPOSITORY };
const filesOn = ({ drives }) =>
  drives.flatMap(({ storeFolder }) => readdirSync(storeFolder, { recursive: true })).sort();

async function withTiny(drafter?) {
  const host = start();
  await host.call('install', { source: from(tinyCheckpoint), drafter, drives: makeDrives(2) });
  return host;
}

test('a drafter is added and removed, and the model stays the same', async () => {
  const { call, open } = await withTiny();
  const before = await call('wait');
  const files = filesOn(before);
  const version = async () => (await readManifest(before.drives[0].storeFolder))!.version;
  await call('installDrafter', { source: from(tinyDrafter) });
  expect(await call('wait')).toMatchObject({ revision: before.revision, addingDrafter: null });

  const { drafter, layers } = await open();
  expect(drafter).toMatchObject({ taps: [3, 6, 7, 8], blockSize: 8, maskToken: 509, window: 40 });
  const { tensors } = layers.at(-1);
  expect(Object.keys(tensors)).toHaveLength(29);
  expect(tensors['markov_head.markov_w1.weight'].panels[0].encoding).toBe('bf16');
  expect(await version()).toBe(3);

  await call('removeDrafter');
  expect(await call('get')).toEqual(before);
  expect(await version()).toBe(2);
  expect(filesOn(before)).toEqual(files);
});

test('one that comes with its model is planned, checked, repaired, moved and deleted', async () => {
  const hub = await serveHub(filesOf(tinyDrafter));
  const { call, open, contents } = await withTiny(onHub);
  const model = await call('wait');
  expect(model.drafter).toMatchObject({ source: onHub });
  const request = { source: from(tinyCheckpoint), drives: makeDrives(1) };
  const [bare, whole] = [
    await call('plan', request),
    await call('plan', { ...request, drafter: onHub }),
  ];
  expect(whole.bytes - bare.bytes).toBeGreaterThan(model.drafter.bytes);
  expect(whole.peakBytes - whole.bytes).toBeGreaterThan(2e6);

  const [expected, layout] = [await contents(), await open()];
  zeroChunk(layout, 0, layout.layers.length - 1);
  expect(await call('verify')).toMatchObject({ lostChunks: 1 });
  hub.log.length = 0;
  expect(await call('repair')).toMatchObject({ fetchedChunks: 1 });
  expect(hub.log.some(({ kind }) => kind === 'content')).toBe(true);

  const drives = makeDrives(1);
  await call('move', { drives });
  await call('wait');
  expect(await contents()).toBe(expected);
  await call('remove');
  expect(readdirSync(drives[0].folder)).toEqual([]);
});

test('a download goes on after a restart, with the model usable, and can be given up', async () => {
  const hub = await serveHub(filesOf(tinyDrafter));
  const size = hub.files.get('model.safetensors')!.length;
  const first = await withTiny();
  const before = await first.call('wait');
  const files = filesOn(before);
  const stall = async () => {
    hub.inject(({ end }) => end === size, { stallAfter: 1e6 });
    await first.call('installDrafter', { source: onHub });
    await expect.poll(() => first.task()!.doneBytes, patiently).toBeGreaterThanOrEqual(1e6);
  };
  await stall();
  expect((await first.open()).drafter).toBeUndefined();
  await first.call('cancelDrafter');
  expect(filesOn(before)).toEqual(files);

  await stall();
  await first.stop();
  hub.log.length = 0;
  const { models } = start(first.home);
  await expect.poll(() => models.list()[0].drafter, patiently).not.toBeNull();
  expect(hub.log.find(({ end }) => end === size)!.start).toBeGreaterThan(0);
});

test('an import whose folder has moved goes on from the new one', async () => {
  const folder = copyCheckpoint(tinyDrafter);
  const { call } = await withTiny(from(folder));
  renameSync(folder, `${folder}2`);
  await expect(call('wait')).rejects.toThrow(folder);
  await call('resume', { source: from(`${folder}2`) });
  expect((await call('wait')).drafter.source).toEqual(from(`${folder}2`));
});

test('a drafter that does not fit is refused before anything is written', async () => {
  const { call, checkpoint } = await installed({ count: 1 });
  const refusal = 'takes no drafter of its own';
  await expect(call('installDrafter', { source: from(tinyDrafter) })).rejects.toThrow(refusal);
  const drives = makeDrives(1);
  const request = { name: 'other', source: from(checkpoint), drafter: from(tinyDrafter), drives };
  await expect(call('install', request)).rejects.toThrow(refusal);
  expect(readdirSync(drives[0].folder)).toEqual([]);
});

test('the command line adds, replaces and removes one', async () => {
  const home = scratchFolder();
  const run = (...args) => runCli([...args, '--model', 'tiny'], { home });
  const random = scratchFolder();
  await writeRandomDrafter(
    random,
    JSON.parse(readFileSync(join(tinyDrafter, 'config.json'), 'utf8')),
  );
  const drive = ['--drive', scratchFolder(), '--speed', '1GB'];
  const install = ['install', tinyCheckpoint, '--name', 'tiny', '--drafter', random, ...drive];
  expect((await runCli(install, { home })).stdout).toContain(`from ${random}`);
  rmSync(random, { recursive: true });
  expect((await run('install-drafter', tinyDrafter)).stdout).toContain(`from ${tinyDrafter}`);
  expect(await run('install-drafter', tinyCheckpoint)).toMatchObject({
    code: 1,
    lastLine: expect.stringContaining('speculators_model_type is missing'),
  });
  expect(await run('remove-drafter')).toMatchObject({
    code: 0,
    stdout: expect.not.stringContaining('drafter'),
  });
});
