import { existsSync } from 'node:fs';
import { mkdir, readdir, rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { excludeFromBackups } from '../drives/backups';
import { onDrive } from '../drives/errors';
import { syncFolder, writeDurably } from '../base/files';
import { markerOf, type StoreDrive } from './manifest';
import type { Store } from './store';

/** The only place where a store's folder is made, and only in one that the user has just chosen. */
export async function claimFolder(store: Store, drive: StoreDrive): Promise<void> {
  const folder = store.folderOf(drive);
  await onDrive(drive.folder, async () => {
    if (!existsSync(folder)) await mkdir(folder);
    // A drive that was replaced while it was away may come back to be added again.
    for (const name of await readdir(folder)) {
      if (name.startsWith(markerOf({ id: '' }))) await rm(join(folder, name));
    }
    await writeDurably(folder, [[markerOf(drive), Buffer.alloc(0)]]);
    await syncFolder(drive.folder);
  });
  await excludeFromBackups(folder);
}

/** Deletes a retired drive's folder. Its marker goes last, so that a crash leaves it findable. */
export async function releaseFolder(store: Store, drive: StoreDrive): Promise<void> {
  if (store.isPresent(drive)) {
    await store.write(drive, async (folder) => {
      const others = (await readdir(folder)).filter((name) => name !== markerOf(drive));
      for (const name of [...others, markerOf(drive)]) {
        await rm(join(folder, name), { recursive: true, force: true });
      }
    });
  }
  await rmdir(store.folderOf(drive));
}

/** Resolves to the drives' folders where that failed, or where the drive is missing. */
export async function deleteStore(store: Store): Promise<string[]> {
  const { drives } = store.manifest;
  const leftBehind = new Set(drives.filter((drive) => !store.isPresent(drive)));
  for (const drive of drives) {
    await rm(store.folderOf(drive), { recursive: true, force: true }).catch(() =>
      leftBehind.add(drive),
    );
  }
  return [...leftBehind].map((drive) => store.folderOf(drive));
}
