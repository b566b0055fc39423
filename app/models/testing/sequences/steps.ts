import fc from 'fast-check';
import { existsSync, readdirSync, renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect } from 'vitest';
import { scratchFolder } from '../../../testing/folders';
import { from, name } from '../service';
import { isKilled } from './power';
import { isBystander, plantBystanders, spoil, type Volume } from './volumes';
import type { World } from './world';

/** Each step makes its choices from three random numbers. */
type Dice = [number, number, number];
type Step = (world: World, dice: Dice) => Promise<unknown> | unknown;

const pick = <Item>(items: Item[], die: number): Item | undefined => items[die % items.length];
const activeDrives = ({ model }: World) => model?.drives.filter(({ retiring }) => !retiring) ?? [];

export const filesOn = (volumes: Volume[]) => JSON.stringify(volumes.map((v) => [...v.state()]));

export function setSource({ source }: World, isThere: boolean) {
  const [now, then] = isThere ? [`${source} gone`, source] : [source, `${source} gone`];
  if (existsSync(now)) renameSync(now, then);
}

/** A new disk, or one that the model is not on, which may hold a copy or what it left there. */
function otherVolume(world: World, die: number) {
  const others = world.volumes.plugged.filter((volume) => !world.inUse.includes(volume));
  return pick([...others, undefined], die) ?? world.volumes.add();
}

/** Asks for the drives that are present, less `leaving` and with `joining`. */
export async function move(world: World, leaving: string | undefined, joining: Volume[], copies) {
  const staying = activeDrives(world).filter(({ id, present }) => present && id !== leaving);
  const drives = [
    ...staying.map(({ folder }) => ({ folder })),
    ...world.choose(joining).map((drive) => ({ ...drive, replacesMissing: true })),
  ];
  const giveUp = world.model?.drives
    .filter(({ id }) => leaving === 'missing' || id === leaving)
    .map(({ folder }) => folder);
  const request = { drives, copies: Math.max(1, Math.min(copies, drives.length)), giveUp };
  const refusal = await world.attempt('move', request);
  if (refusal || isKilled()) return refusal;
  const folders = (list) => list.map(({ folder }) => folder).sort();
  expect(folders(world.model!.drives)).toEqual(folders(drives));
  return undefined;
}

async function adopt(world: World, volumes: Volume[], inNewHome: boolean) {
  if (inNewHome) {
    await world.restart(scratchFolder());
    // Drives that are where they always were may bring the rest of their set with them.
    const hasCopy = volumes.some((v) => !world.everChosen.has(v) && v.stores(name).length > 0);
    world.chosen = new Set(hasCopy ? [] : world.everChosen);
  }
  world.reported.clear();
  const folders = world.choose(volumes).map(({ folder }) => folder);
  return world.attempt('adopt', { folders });
}

/** What the user does in the app. Any of these may be killed. */
export const uses: Record<string, Step> = {
  install(world, [a, b, c]) {
    if (world.model) return world.attempt('resume');
    const volumes = [...new Set([a, a + 1, b].map((die) => otherVolume(world, die)))];
    const drives = world.choose(volumes.slice(0, 1 + (c % 5)));
    const copies = Math.min(drives.length, pick([1, 1.5, 2], b)!);
    return world.attempt('install', { source: from(world.source), drives, copies });
  },
  add: (world, [a, b]) => move(world, undefined, [otherVolume(world, a)], 1 + (b % 2)),
  replace(world, [a, b, c]) {
    const drive = pick(world.model?.drives ?? [], a);
    const isPathFree = drive && !existsSync(drive.folder) && c % 2 === 0;
    const volume = isPathFree ? world.volumes.add(dirname(drive.folder)) : otherVolume(world, b);
    return move(world, drive?.id, [volume], world.model?.copies ?? 1);
  },
  retire: (world, [a, b]) => move(world, pick(world.model?.drives ?? [], a)?.id, [], 1 + (b % 2)),
  cancel: (world) => world.attempt('cancelMove'),
  repair: (world) => world.attempt('repair'),
  async verify(world) {
    if ((await world.attempt('verify')) && world.model?.task === null) return;
    const report = world.model?.damage;
    if (!report || isKilled() || world.model!.status !== 'ready') return;
    const found = report.drives.filter(({ missing }) => !missing).map(({ driveId }) => driveId);
    expect(found.sort()).toEqual(world.damagedDrives().sort());
    world.reported = new Set(found);
  },
  adopt(world, [a, b, c]) {
    const sets = [world.inUse, ...world.backups.map(({ volumes }) => volumes)];
    const some = [a, b].map((die) => pick(world.volumes.plugged, die)!);
    const volumes = c % 4 < 2 ? pick(sets, a)! : some.slice(c % 2);
    const plugged = [...new Set(volumes)].filter((volume) => volume?.isPlugged);
    return plugged.length > 0 && adopt(world, plugged, b % 3 === 0);
  },
  async remove(world) {
    const stores = world.model?.drives.filter(({ present }) => present) ?? [];
    if (await world.attempt('remove')) return;
    const left = stores
      .filter(({ storeFolder }) => existsSync(storeFolder))
      .flatMap(({ storeFolder }) => readdirSync(storeFolder) as string[]);
    if (!isKilled()) expect(left.filter((f) => !isBystander(f) && f !== 'staging')).toEqual([]);
  },
};

/** What happens outside the app. */
export const events: Record<string, Step> = {
  copy(world, [a, b]) {
    const { model, inUse, volumes } = world;
    if (inUse.length === 0) return;
    if (b % 2 === 0) return void volumes.copy(pick(inUse, a)!);
    const copies = inUse.map((volume) => volumes.copy(volume));
    const isGood = model!.status === 'ready' && model!.drives.length === inUse.length;
    if (!isGood || world.damagedDrives().length > 0) return;
    world.backups.push({
      volumes: copies,
      store: basename(model!.drives[0].storeFolder),
      files: filesOn(copies),
    });
  },
  damage({ model }, [a, b, c]) {
    const drive = pick(model?.drives.filter(({ present }) => present) ?? [], a);
    if (!drive) return;
    const files = readdirSync(drive.storeFolder).filter((f) => !isBystander(f) && f !== 'staging');
    spoil(join(drive.storeFolder, pick(files.sort(), b)!), c * 997);
  },
  unplug({ inUse, volumes }, [a]) {
    if (inUse.length > 0) volumes.unplug(pick(inUse, a)!);
  },
  plugIn({ volumes }, [a, b]) {
    const away = volumes.all.filter(({ isPlugged }) => !isPlugged);
    if (away.length > 0) volumes.plugIn(pick(away, a)!, b % 2 === 0);
  },
  plant({ model }) {
    for (const drive of model?.drives ?? []) if (drive.present) plantBystanders(drive.storeFolder);
  },
  moveSource: (world, [a]) => setSource(world, a % 2 === 0),
};

const die = fc.nat(9999);
const step = (verbs: string[]) =>
  fc.record({
    verb: fc.constantFrom(...verbs),
    dice: fc.tuple(die, die, die),
    killedAfter: fc.oneof(fc.constant(Infinity), fc.nat(90)),
  });

const verbs = [...Object.keys(uses), ...Object.keys(events)];
const likelier = ['replace', 'cancel', 'adopt', 'copy', 'damage', 'unplug'];

export const sequence = fc
  .tuple(step(['install']), fc.array(step([...verbs, ...likelier]), { maxLength: 24, size: 'max' }))
  .map(([first, rest]) => [first, ...rest]);
