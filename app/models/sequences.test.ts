import fc from 'fast-check';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { range } from '../base/numbers';
import {
  copyCheckpoint,
  decoderFixture,
  editJson,
  tensorsIn,
  writeShards,
} from '../checkpoint/testing/checkpoints';
import { listMountPoints } from '../drives/mounts';
import { contentsHash } from '../store/testing/contents';
import { Registry } from './registry';
import { guarded, power } from './testing/sequences/power';
import { events, filesOn, move, sequence, setSource, uses } from './testing/sequences/steps';
import { World } from './testing/sequences/world';
import { from } from './testing/service';

// Each seed gives one sequence of things that a user, the disks and the power may do.
// Between them the usual few meet other files, backups and missing drives.
const { TRIBUTARY_SEQUENCES } = process.env;
const SEEDS = TRIBUTARY_SEQUENCES ? range(Number(TRIBUTARY_SEQUENCES)) : [4, 21, 23, 250];

vi.mock('../drives/mounts', () => ({ listMountPoints: vi.fn() }));
vi.mock('node:fs/promises', async (real) =>
  (await import('./testing/sequences/power')).guardedFiles(await real()),
);
vi.mock('write-file-atomic', async (real) => ({
  default: (await import('./testing/sequences/power')).guardedAsync(
    (await real<{ default: () => unknown }>()).default,
  ),
}));
Registry.prototype.save = guarded(Registry.prototype.save);
Registry.prototype.delete = guarded(Registry.prototype.delete);

/** Three disks, two of which hold a second model from the same source. */
async function makeWorld() {
  power.writesLeft = Infinity;
  const source = copyCheckpoint(decoderFixture('qwen3'));
  editJson(join(source, 'config.json'), (config) => (config.num_hidden_layers = 1));
  writeShards(source, tensorsIn(source), (place) => place % 2);
  const world = new World(source);
  const { volumes, host } = world;
  vi.mocked(listMountPoints).mockImplementation(async () =>
    volumes.plugged.map(({ mountPoint }) => mountPoint),
  );
  const shared = range(3).map(() => ({ folder: volumes.add().folder, bytesPerSecond: 1e9 }));
  await host.call('install', { name: 'other', source: from(source), drives: shared.slice(1) });
  await host.call('wait', { name: 'other' });
  const other = await host.models.open('other', host.user);
  world.expected = await contentsHash(other.layout);
  other.close();
  return world;
}

/** Follows the app's own advice, with no drive plugged in again. */
async function bringBack(world: World) {
  const { status, copies, drives } = world.model!;
  const faulty = world.damagedDrives().length + drives.filter(({ present }) => !present).length;
  const hasGoodCopy = status === 'ready' && faulty < Math.floor(copies);
  setSource(world, !hasGoodCopy);

  const isMissing = drives.some(({ present }) => !present);
  let refusal = isMissing
    ? await move(world, 'missing', [world.volumes.add()], 1)
    : await world.attempt('resume');
  if (refusal?.includes('Remove it and install it again')) {
    await world.attempt('remove');
    const anew = world.choose([world.volumes.add()]);
    refusal = await world.attempt('install', { source: from(world.source), drives: anew });
  }
  if (refusal) expect(refusal).toContain('Repair the model');
  await world.host.call('repair');
  expect(await world.attempt('resume')).toBeUndefined();
  expect(world.model).toMatchObject({ status: 'ready', available: true, damage: null });
  expect(world.damagedDrives()).toEqual([]);
}

async function restoreBackup(world: World, { volumes, store }) {
  setSource(world, false);
  const folders = world.choose(volumes).map(({ folder }) => join(folder, store));
  const [restored] = await world.host.call('adopt', { folders });
  expect(restored).toMatchObject({ status: 'ready', available: true });
  expect(restored.drives.map(({ storeFolder }) => storeFolder).sort()).toEqual(folders.sort());
  const { layout } = await world.host.models.open(restored.name, world.host.user);
  expect(await contentsHash(layout)).toBe(world.expected);
}

test.for(SEEDS)('sequence %i deletes nothing else, shows true health and has a way back', (seed) =>
  fc.assert(
    fc.asyncProperty(sequence, async (steps) => {
      const world = await makeWorld();
      for (const { verb, dice, killedAfter } of steps) {
        await events[verb]?.(world, dice);
        const use = world.model || verb === 'adopt' ? uses[verb] : uses.install;
        await world.use(async () => use?.(world, dice), use ? killedAfter : Infinity);
      }
      if (world.model) await world.use(() => bringBack(world));
      const backup = world.backups.find(
        ({ volumes, files }) => volumes.every((v) => v.isPlugged) && filesOn(volumes) === files,
      );
      if (backup) await world.use(() => restoreBackup(world, backup));
      await world.host.stop();
    }),
    { seed, numRuns: 1, unbiased: true, endOnFailure: true },
  ),
);
