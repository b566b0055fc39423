import { cpSync, readdirSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { copyCheckpoint, decoderFixture } from '../checkpoint/testing/checkpoints';
import { filesOf, REPOSITORY } from '../download/testing/hub';
import { serveHub } from '../download/testing/serve';
import { request, startServices } from '../engine/testing/harness';
import { adviseRepair, countRepair, damagedDrives } from '../protocol/damage';
import { fileLike, truncateLayer, unplug, zeroChunk } from '../store/testing/faults';
import { scratchFolder } from '../testing/folders';
import { makeDrives } from './testing/install';
import { installed, name, patiently, start } from './testing/service';

const damagedFolders = (models) => damagedDrives(models.get(name).damage).map((d) => d.folder);

function zeroWeights(storeFolder: string) {
  for (const file of readdirSync(storeFolder).filter((each) => each.endsWith('.weights'))) {
    const path = join(storeFolder, file);
    writeFileSync(path, Buffer.alloc(statSync(path).size));
  }
}

async function withZeroedDrive(copies: number) {
  const services = startServices();
  const folder = copyCheckpoint(decoderFixture('qwen3-moe'));
  const { drives } = await services.install(name, { folder, drives: 2, copies });
  const ask = async () => (await services.engine.generate(request([1, 2], { model: name }))).ids;
  const expected = await ask();
  await services.engine.unload();
  unplug(folder);
  zeroWeights(drives[0].storeFolder);
  const notices = vi.fn();
  services.context.on('system.notice', ({ title }) => notices(title));
  return { ...services, ask, expected, notices, folder: drives[0].folder };
}

describe('damage that an answer meets', () => {
  test('is recorded, told, and mended from the copy with no source', async () => {
    const { ask, expected, notices, folder, models, context, call } = await withZeroedDrive(2);
    const shown = new Set();
    context.on('models.changed', () => shown.add(damagedFolders(models).join()));
    expect(await ask()).toEqual(expected);
    await expect.poll(() => notices, patiently).toHaveBeenCalledWith('small is mended');

    expect(notices.mock.calls[0]).toEqual(['small is damaged']);
    expect(shown).toContain(folder);
    expect((await models.handlers['models.verify']({ name }, call)).drives).toEqual([]);
  });

  test('stays on record when it has no copy, over a restart', async () => {
    const { ask, notices, folder, context, stop } = await withZeroedDrive(1);
    await expect(ask()).rejects.toThrow(folder);
    await expect(ask()).rejects.toThrow(folder);
    expect(notices.mock.calls).toEqual([['small is damaged']]);
    await stop();
    expect(damagedFolders(start(context.home).models)).toEqual([folder]);
  });
});

test('reads that keep failing with nothing to mend leave the drive marked', async () => {
  const { models, user, call, drives } = await installed({ count: 2, copies: 2 });
  const opened = await models.open(name, user);
  const marked: unknown[] = [];
  for (let failure = 0; failure < 4; failure++) {
    opened.reportDamage(1, 1);
    await call('wait');
    marked.push(damagedFolders(models));
  }
  expect(marked).toEqual([[], [], [], [drives[1].folder]]);
});

test('a repair that fails mends what has a copy, and records the rest', async () => {
  const { call, open, checkpoint, drives, models } = await installed({ count: 2, copies: 2 });
  const layout = await open();
  for (const drive of [0, 1]) zeroChunk(layout, drive, 0, (blob) => blob === 0);
  truncateLayer(layout, 1, 1);
  const plugIn = unplug(checkpoint);
  await expect(call('repair')).rejects.toThrow('has no good copy');
  expect(models.get(name).damage).toMatchObject({
    lostChunks: 1,
    drives: drives.map(({ folder }) => ({ folder, damagedChunks: 1, damagedFiles: [] })),
  });

  plugIn();
  expect(await call('repair')).toEqual({ copiedChunks: 0, fetchedChunks: 1, restoredFiles: 0 });
  expect(models.get(name).damage).toBeNull();
});

test('a repair waits out the Hub, and goes on where it was', async () => {
  const hub = await serveHub(filesOf(decoderFixture('qwen3-moe')));
  const { call, open, task } = start();
  await call('install', { source: { kind: 'hub', repository: REPOSITORY }, drives: makeDrives(2) });
  await call('wait');
  const layout = await open();
  zeroChunk(layout, 0, 0);
  rmSync(join(layout.drives[1].folder, 'tokenizer.json'));
  hub.fault = () => ({ status: 503 });

  const repairing = call('repair');
  const waiting = { state: 'waiting', message: expect.stringContaining('HTTP 503') };
  await expect.poll(task, patiently).toMatchObject(waiting);
  hub.fault = () => undefined;
  expect(await repairing).toEqual({ copiedChunks: 0, fetchedChunks: 1, restoredFiles: 1 });
  expect((await call('verify')).drives).toEqual([]);
});

test('unplugging a damaged drive does not clear its record', async () => {
  const { call, open, drives, models } = await installed({ count: 2, copies: 2 });
  zeroChunk(await open(), 0, 0);
  await call('verify');
  const plugIn = unplug(drives[0].folder);
  await call('verify');
  await expect(call('repair')).rejects.toThrow('is missing');
  plugIn();
  expect(damagedFolders(models)).toEqual([drives[0].folder]);
});

test('a move tells of the damage that it meets, and leaves none', async () => {
  const { open, drives, move, context, models } = await installed({ count: 2, copies: 2 });
  zeroWeights((await open()).drives[0].folder);
  const told = vi.fn();
  context.on('models.damage', ({ message }) => told(message));
  await move({ drives, copies: 1 });
  expect(told.mock.calls[0][0]).toContain(drives[0].folder);
  expect(damagedFolders(models)).toEqual([]);
});

describe('a mark that is no longer true', () => {
  async function marked() {
    const host = await installed({ count: 2 });
    const sound = scratchFolder();
    cpSync(host.drives[0].folder, sound, { recursive: true });
    zeroChunk(await host.open(), 0, 0);
    await host.call('verify');
    return { ...host, sound };
  }

  test.each(['repair', 'move'])('goes after a kill at the end of a %s', async (work) => {
    const { call, move, drives, context, models, stop, home } = await marked();
    // The last write of either is the one that takes the mark away.
    context.database.exec(`CREATE TRIGGER killed BEFORE INSERT ON models
      WHEN NEW.damage ->> '$.drives[0]' IS NULL BEGIN SELECT RAISE(IGNORE); END`);
    await (work === 'move' ? move({ drives, copies: 2 }) : call('repair'));
    expect(damagedFolders(models)).toEqual([]);
    await stop();

    const next = start(home, { resumesWork: false });
    expect(damagedFolders(next.models)).toEqual([drives[0].folder]);
    await expect.poll(() => damagedFolders(next.models), patiently).toEqual([]);
  });

  test('goes when a sound copy of the drive is adopted', async () => {
    const { call, sound, models } = await marked();
    await call('adopt', { folders: [sound] });
    await expect.poll(() => damagedFolders(models), patiently).toEqual([]);
  });
});

test.each([/^manifest$/, /^layer-000.*table$/])('opening mends a damaged %s', async (file) => {
  const first = await installed({ count: 2 });
  truncateSync(fileLike((await first.open()).drives[0].folder, file), 10);
  await first.stop();
  const { call, open, models } = start(first.home);
  await open();
  await expect
    .poll(() => models.get(name).damage?.mended, patiently)
    .toMatchObject([{ folder: first.drives[0].folder }]);
  expect((await call('verify')).drives).toEqual([]);
});

test('two text files, each damaged on another drive, do not stop the model', async () => {
  const { open, models, call, checkpoint } = await installed({ count: 2 });
  const [a, b] = (await open()).drives.map(({ folder }) => folder);
  truncateSync(join(a, 'tokenizer.json'), 10);
  rmSync(join(b, 'generation_config.json'));
  const sizeIn = (folder) => statSync(join(folder, 'tokenizer.json')).size;
  expect(sizeIn(await models.textFolder(name))).toBe(sizeIn(checkpoint));
  await expect.poll(() => models.get(name).damage?.drives, patiently).toEqual([]);
  expect((await call('verify')).drives).toEqual([]);
});

test('an older copy that is put back is not overwritten unasked', async () => {
  const first = await installed({ count: 2, copies: 2 });
  const [{ folder }, backup] = [first.drives[0], scratchFolder()];
  cpSync(folder, backup, { recursive: true });
  await first.move({ drives: first.drives, copies: 1.5 });
  await first.stop();
  rmSync(folder, { recursive: true });
  cpSync(backup, folder, { recursive: true });

  const { open, context } = start(first.home);
  const told = vi.fn();
  context.on('models.damage', ({ message }) => told(message));
  await open();
  await expect.poll(() => told.mock.lastCall?.[0], patiently).toContain('holds an older copy');
  expect(readdirSync(folder, { recursive: true })).toEqual(
    readdirSync(backup, { recursive: true }),
  );
});

test.each([
  [2, /^tokenizer.json$/, 'restores it from good copies', /^1 file$/],
  [1, /^manifest$/, 'restores it from good copies', /^1 file$/],
  [1, /^tokenizer.json$/, 'no good copy: tokenizer.json.', /^1 file$/],
  [
    1,
    /^layer-001.*table$/,
    'no good copy: 1 whole layer.',
    /^\d+ chunks from the source and 1 file$/,
  ],
])('on %i drives, the advice and counts for %s are right', async (count, file, advice, counts) => {
  const { call, open } = await installed({ count });
  truncateSync(fileLike((await open()).drives[0].folder, file), 10);
  expect(adviseRepair(await call('verify'), 'the Hub')).toContain(advice);
  expect(countRepair(await call('repair'))).toMatch(counts);
});

describe("a drive's deleted marker", () => {
  const deleteMarkers = (layout) => {
    for (const { folder, marker } of layout.drives) rmSync(join(folder, marker));
  };

  test.each([
    [1, 1],
    [3, 1],
    [3, 2],
    [2, 2],
  ])('is put back, with %i drives and %i copies', async (count, copies) => {
    const { open, call, contents, expected } = await installed({ count, copies });
    const layout = await open();
    deleteMarkers(layout);
    expect((await open()).drives).toEqual(layout.drives);
    expect(await contents()).toBe(expected);
    expect((await call('verify')).drives).toEqual([]);
  });

  test('goes by the weights, so drives can be adopted elsewhere in any order', async () => {
    const first = await installed({ count: 3 });
    const layout = await first.open();
    await first.stop();
    deleteMarkers(layout);
    truncateLayer(layout, 0, 0);
    for (const { folder } of first.drives) unplug(folder);
    const folders = first.drives.map(({ folder }) => `${folder} unplugged`);
    const [{ drives }] = await start().call('adopt', { folders: folders.toReversed() });
    expect(drives).toMatchObject(folders.map((folder) => ({ folder, present: true })));
  });

  test('is not put back over other bytes', async () => {
    const { open, call } = await installed({ count: 2 });
    const layout = await open();
    zeroWeights(layout.drives[0].folder);
    deleteMarkers(layout);
    expect((await call('get')).drives).toMatchObject([{ present: false }, { present: true }]);
  });
});
