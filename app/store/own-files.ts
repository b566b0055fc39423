import { readdir, rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { MANIFEST, type Manifest } from './manifest';

export const STAGING = 'staging';
export const STAGED_DRAFTER = 'drafter';

const LAYER_FILE = /^layer-\d{3,}\.g\d+\.(table|weights)$/;
const STAGED_FILE = /^(drafter|shard-\d+|part-\d+-\d+)$/;
const MARKER = /^drive-[\da-f-]{36}$/;
/** What an interrupted `writeDurably` leaves on the end of a name. */
const UNFINISHED = /\.\d{5,10}$/;

export function isMarker(name: string): boolean {
  return MARKER.test(name);
}

/** Whether it is a file of the store's content, of any generation. Others may be the user's. */
export function isContent({ textFiles }: Manifest, name: string): boolean {
  const whole = name.replace(UNFINISHED, '');
  return whole === MANIFEST || LAYER_FILE.test(whole) || Object.hasOwn(textFiles, whole);
}

/** Never deletes a folder, or anything in one. */
export async function deleteFiles(folder: string, pick: (name: string) => boolean): Promise<void> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isFile() && pick(entry.name)) await rm(join(folder, entry.name), { force: true });
  }
}

export async function deleteIfEmpty(folder: string): Promise<void> {
  await Promise.allSettled([rmdir(folder)]);
}

async function deleteStaged(storeFolder: string, pick: (name: string) => boolean): Promise<void> {
  if (!(await readdir(storeFolder)).includes(STAGING)) return;
  const folder = join(storeFolder, STAGING);
  await deleteFiles(folder, pick);
  await deleteIfEmpty(folder);
}

export function deleteStaging(storeFolder: string): Promise<void> {
  return deleteStaged(storeFolder, (name) => STAGED_FILE.test(name.replace(UNFINISHED, '')));
}

export function deleteStagedDrafter(storeFolder: string): Promise<void> {
  return deleteStaged(storeFolder, (name) => name === STAGED_DRAFTER);
}
