import fc from 'fast-check';
import { existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { runCli, startCli } from '../cli/testing/cli';
import { startTestHost } from '../host/testing/host';
import { makeDrives } from '../models/testing/install';
import type { Client } from '../protocol/client';
import { readManifest } from '../store/manifest';
import { scratchFolder, tinyCheckpoint } from '../testing/folders';
import { testCount } from '../testing/thorough';
import { COMMIT, filesOf, REPOSITORY, type Logged } from './testing/hub';
import { serveHub } from './testing/serve';

const name = 'tiny';
const source = { kind: 'hub', repository: REPOSITORY } as const;
const files = filesOf(tinyCheckpoint);
const allShards = [...files.keys()].filter((file) => file.endsWith('.safetensors')).sort();
const [shards, visionShards] = [allShards.slice(0, 10), allShards.slice(10)];
const sizeOf = (file: string) => files.get(file)!.length;

/** A request for the rest of a shard, as against one for its header. */
const isDownload = ({ file, end }: Logged) => shards.includes(file!) && end === sizeOf(file!);
const downloadOf = (shard: number) => (request: Logged) =>
  isDownload(request) && request.file === shards[shard];
const storeFolders = (drives: { folder: string }[]) =>
  drives.flatMap(({ folder }) => readdirSync(folder).map((entry) => join(folder, entry)));

/** The revision is a hash over every chunk's checksum, and `verify` reads every chunk. */
async function expectByteCorrect(client: Client) {
  const folder = { kind: 'folder', folder: tinyCheckpoint } as const;
  await client.call('models.install', { source: folder, name: 'imported', drives: makeDrives(1) });
  const imported = await client.call('models.wait', { name: 'imported' });
  const downloaded = await client.call('models.wait', { name });
  expect(downloaded).toMatchObject({
    status: 'ready',
    revision: imported.revision,
    source: { ...source, revision: COMMIT },
  });
  expect(await client.call('models.verify', { name })).toMatchObject({ drives: [], lostChunks: 0 });
}

async function taskOf(client: Client) {
  return (await client.call('models.list', {}))[0]!.task;
}

it('ends byte-correct through every fault of the network, and keeps the token to the Hub', async () => {
  const hub = await serveHub(files);
  vi.stubEnv('HF_HUB_DOWNLOAD_TIMEOUT', '1');
  vi.stubEnv('HF_TOKEN', (hub.requiredToken = 'hf_secret'));
  hub.pageSize = 3;
  const limited = { status: 429, headers: { ratelimit: '"resolvers";r=0;t=1' } };
  const faults = [
    hub.inject(({ kind }) => kind === 'listing', { status: 429, headers: { 'retry-after': '0' } }),
    hub.inject(({ kind, file }) => kind === 'resolve' && file === shards[0], limited),
    hub.inject(downloadOf(1), { stallAfter: 100_000 }),
    hub.inject(downloadOf(2), { dropAfter: 200_000 }),
    hub.inject(downloadOf(2), 'ignore-range'),
    hub.inject(downloadOf(3), 'corrupt'),
    hub.inject(downloadOf(4), { stallAfter: 300_000, then: () => hub.expireLinks() }),
    hub.inject(({ file }) => file === 'config.json', 'corrupt'),
    hub.inject(({ file, start }) => file === shards[6] && start === 0, 'ignore-range'),
  ];
  const { client } = await startTestHost();
  await client.call('models.install', { source, name, drives: makeDrives(4) });
  await client.call('models.wait', { name });

  await expectByteCorrect(client);
  expect(faults.map((timesMet) => timesMet())).toEqual(faults.map(() => 1));
  expect(hub.log.filter(({ kind }) => kind === 'listing').length).toBeGreaterThan(files.size / 3);
  expect(hub.log.filter(downloadOf(1)).map(({ start }) => start)).toEqual([0, 100_000]);
  // Its link was signed for its header, and had expired by the time of its download.
  expect(hub.log.filter(downloadOf(5)).map(({ start }) => start)).toEqual([0, 0]);
  expect(hub.log.filter(({ file }) => visionShards.includes(file!))).toEqual([]);
  expect(hub.log.filter(({ host, authorization }) => host !== 'hub' && authorization)).toEqual([]);
});

it('says why it waits while the Hub is down, and goes on by itself', async () => {
  const hub = await serveHub(files);
  let down = false;
  hub.inject(downloadOf(4), { stallAfter: 1000, then: () => (down = true) });
  const earlier = hub.fault;
  hub.fault = (request) => (down ? { status: 503 } : earlier(request));
  vi.stubEnv('HF_HUB_DOWNLOAD_TIMEOUT', '1');
  const { client } = await startTestHost();
  await client.call('models.install', { source, name, drives: makeDrives(2) });

  await expect
    .poll(() => taskOf(client), { timeout: 60_000 })
    .toMatchObject({ state: 'waiting', message: expect.stringContaining('HTTP 503') });
  down = false;
  await expectByteCorrect(client);
});

it('repairs a whole drive with one link for each file', async () => {
  const hub = await serveHub(files);
  const drives = makeDrives(2);
  const { client } = await startTestHost();
  await client.call('models.install', { source, name, drives });
  await client.call('models.wait', { name });
  const store = storeFolders(drives)[0]!;
  for (const file of readdirSync(store)) if (file.endsWith('.weights')) rmSync(join(store, file));
  hub.log.length = 0;

  const { fetchedChunks } = await client.call('models.repair', { name });
  const resolved = hub.log.filter(({ kind }) => kind === 'resolve').map(({ file }) => file);
  expect(fetchedChunks).toBeGreaterThan(files.size);
  expect(resolved).toEqual([...new Set(resolved)]);
});

it('names a full drive, and goes on once there is room', async (context) => {
  context.skip(!existsSync('/dev/full'), 'needs /dev/full, on which every write finds no space');
  const hub = await serveHub(files);
  const drives = makeDrives(1);
  const fourthShard = () => join(storeFolders(drives)[0]!, 'staging', 'shard-3');
  hub.fault = (request) => void (downloadOf(1)(request) && symlinkSync('/dev/full', fourthShard()));
  const { client } = await startTestHost();
  await client.call('models.install', { source, name, drives });

  await expect
    .poll(async () => (await taskOf(client))?.message, { timeout: 60_000 })
    .toContain(`${drives[0]!.folder} is full`);
  rmSync(fourthShard());
  await client.call('models.resume', { name });
  await expectByteCorrect(client);
  expect(shards.map((_, shard) => hub.log.filter(downloadOf(shard)).length).slice(0, 3)).toEqual([
    1, 1, 1,
  ]);
});

const KILLS = testCount(4, 20);

it(`survives kill -9 at ${KILLS} seeded points, and never fetches a committed shard again`, async () => {
  const hub = await serveHub(files);
  const [home, drives] = [scratchFolder(), makeDrives(4)];
  const command = [
    'install',
    REPOSITORY,
    '--name',
    name,
    ...drives.flatMap(({ folder }) => ['--drive', folder]),
  ];
  const seeded = fc.sample(fc.noBias(fc.tuple(fc.nat(999), fc.nat(60))), {
    seed: 9,
    numRuns: KILLS,
  });
  // In a shard's download, while the shard before it is being written and committed.
  const points = seeded.map(([place, delay], index) => {
    const pair = Math.floor(index / 2);
    const shard = Math.round((pair * (shards.length - 1)) / (KILLS / 2 - 1));
    const byte = Math.floor((sizeOf(shards[shard]!) * ((index % 2) + place / 1000)) / 2);
    return { shard, byte, delay };
  });
  let committed = 0;
  const refetched: Logged[] = [];
  const noteRefetch = (request: Logged) =>
    void (
      isDownload(request) &&
      shards.indexOf(request.file!) < committed &&
      refetched.push(request)
    );

  for (const { shard, byte, delay } of points) {
    const { child, finished } = startCli(command, { home });
    const then = () => setTimeout(() => child.kill('SIGKILL'), delay);
    hub.fault = (request) =>
      downloadOf(shard)(request)
        ? { stallAfter: byte - request.start!, then }
        : noteRefetch(request);
    const { lastLine } = await finished;
    expect(child.signalCode, lastLine).toBe('SIGKILL');
    const manifests = await Promise.all(storeFolders(drives).map(readManifest));
    committed = Math.max(...manifests.map((manifest) => manifest!.install!.committedShards));
  }
  hub.fault = noteRefetch;
  const { code, lastLine } = await runCli(command, { home });

  expect(code, lastLine).toBe(0);
  expect(committed).toBeGreaterThanOrEqual(shards.length - 2);
  expect(refetched).toEqual([]);
  expect(storeFolders(drives)).toHaveLength(4);
  await expectByteCorrect((await startTestHost({ home })).client);
}, 300_000);
