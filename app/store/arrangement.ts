import { randomUUID } from 'node:crypto';
import { realpath, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { sum } from '../base/numbers';
import { onDrive } from '../drives/errors';
import { measureQuickly } from '../drives/measure';
import { spaceOf } from '../drives/space';
import type { DrafterCheckpoint } from '../checkpoint/drafter';
import type { Inspection } from '../checkpoint/inspection';
import type { DriveChoice, StorePlan } from '../protocol/models';
import { storeAround } from './drive-folders';
import type { StoreDrive } from './manifest';
import { divide, planStore, type PlanRequest } from './planner';
import { stagingBytes } from './staging';

/** Left free on each volume, which works badly when it is full to the brim. */
const HEADROOM = { fraction: 0.01, maxBytes: 2e9 };

/** Which drives hold a model, and how much of it each. */
export interface Arrangement {
  drives: StoreDrive[];
  copies: number;
  stagingDrive: string;
  plan: StorePlan;
}

/** A chosen folder, with what the model already has there. */
export interface Candidate extends DriveChoice {
  id?: string;
  heldBytes?: number;
}

/** Resolves to the volume of each folder. */
async function checkFolders(folders: string[]): Promise<number[]> {
  if (folders.length === 0) throw new Error('A model needs at least one drive.');
  const seen = new Set<string>();
  const volumes: number[] = [];
  for (const folder of folders) {
    const real = await onDrive(folder, () => realpath(folder));
    if (seen.has(real)) throw new Error(`The drive ${folder} is listed twice.`);
    seen.add(real);
    const status = await stat(real);
    if (!status.isDirectory()) throw new Error(`${folder} is not a folder.`);
    volumes.push(status.dev);
  }
  return volumes;
}

async function requireOutsideStores(folders: string[]): Promise<void> {
  for (const folder of folders) {
    const around = await storeAround(await realpath(folder));
    if (!around) continue;
    throw new Error(
      `${folder} can't be a drive, as ${around} belongs to an installed model. ` +
        'Choose a folder outside it.',
    );
  }
}

/** All are measured together, so that their speeds compare and a shared hub counts. */
async function speedsOf(candidates: Candidate[], modelBytes: number): Promise<number[]> {
  const given = candidates.map(({ bytesPerSecond }) => bytesPerSecond);
  if (given.every((speed) => speed !== undefined)) return given;
  const folders = candidates.map(({ folder }) => folder);
  const measured = await measureQuickly(folders, modelBytes);
  return given.map((speed, drive) => speed ?? measured[drive]!);
}

/** Folders on one volume divide its space as they divide the model. */
async function spaceFor(
  candidates: Candidate[],
  volumes: number[],
  speeds: number[],
): Promise<number[]> {
  const available = candidates.map(() => 0);
  for (const volume of new Set(volumes)) {
    const members = [...candidates.keys()].filter((drive) => volumes[drive] === volume);
    const { freeBytes } = await spaceOf(candidates[members[0]!]!.folder);
    const headroom = Math.min(HEADROOM.maxBytes, freeBytes * HEADROOM.fraction);
    const parts = divide(
      freeBytes - headroom + sum(members.map((drive) => candidates[drive]!.heldBytes ?? 0)),
      members.map((drive) => speeds[drive]!),
      members.map((drive) => candidates[drive]!.capBytes ?? Infinity),
    );
    members.forEach((drive, n) => (available[drive] = Math.floor(parts[n]!)));
  }
  return available;
}

export async function arrange(
  candidates: Candidate[],
  request: Omit<PlanRequest, 'drives'>,
): Promise<Arrangement> {
  const folders = candidates.map(({ folder }) => resolve(folder));
  const volumes = await checkFolders(folders);
  await requireOutsideStores(folders.filter((_, drive) => !candidates[drive]!.id));
  const speeds = await speedsOf(candidates, sum(request.blobBytes.flat()));
  const available = await spaceFor(candidates, volumes, speeds);
  const { summary, stagingDrive } = planStore({
    ...request,
    drives: folders.map((folder, drive) => ({
      folder,
      bytesPerSecond: speeds[drive]!,
      availableBytes: available[drive]!,
    })),
  });
  const drives = candidates.map(({ id, capBytes }, drive) => ({
    id: id ?? randomUUID(),
    folder: folders[drive]!,
    bytesPerSecond: speeds[drive]!,
    capBytes: capBytes ?? undefined,
    share: summary.drives[drive]!.share,
    retiring: false,
  }));
  return { drives, copies: request.copies, stagingDrive: drives[stagingDrive]!.id, plan: summary };
}

export function arrangeInstall(
  { checkpoint, blobBytes }: Inspection,
  drives: DriveChoice[],
  copies: number,
  drafter?: DrafterCheckpoint,
): Promise<Arrangement> {
  return arrange(drives, {
    copies,
    blobBytes: drafter ? [...blobBytes, drafter.blobBytes] : blobBytes,
    textBytes: checkpoint.textBytes,
    stagingBytes: Math.max(
      stagingBytes(checkpoint),
      drafter?.source.download ? drafter.fileBytes : 0,
    ),
    moving: false,
  });
}
