import { existsSync } from 'node:fs';
import { mkdir, readdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { excludeFromBackups } from '../drives/backups';
import { onDrive } from '../drives/errors';
import { syncFolder, writeDurably } from '../base/files';
import { MANIFEST, markerOf, metadataFiles, STORE_ENDING, type StoreDrive } from './manifest';
import { writeMarker } from './markers';
import { deleteFiles, deleteIfEmpty, deleteStaging, isContent, isMarker } from './own-files';
import type { Store } from './store';

/** The folder of any model's store that `path` is, or lies in. `path` has no symbolic links. */
export async function storeAround(path: string): Promise<string | undefined> {
  for (let folder = path; folder !== dirname(folder); folder = dirname(folder)) {
    const names = folder.endsWith(STORE_ENDING) ? await readdir(folder) : [];
    if (names.some((name) => name === MANIFEST || isMarker(name))) return folder;
  }
  return undefined;
}

/** The only place where a store's folder is made, and only in one that the user has just chosen. */
export async function claimFolder(store: Store, drive: StoreDrive): Promise<void> {
  const folder = store.folderOf(drive);
  await onDrive(drive.folder, async () => {
    if (!existsSync(folder)) await mkdir(folder);
    // It may be a copy of another drive, or one that was replaced while it was away.
    await deleteFiles(folder, isMarker);
    await writeMarker(folder, drive);
    await syncFolder(drive.folder);
  });
  store.see(drive, drive.folder);
  await excludeFromBackups(folder);
}

/** Gives these drives the tables and text files that they lack, where those have a good copy. */
export async function spreadMetadata(store: Store, drives: StoreDrive[]): Promise<void> {
  for (const drive of drives) {
    const files = new Map<string, Buffer>();
    for (const name of metadataFiles(store.manifest).keys()) {
      if (await store.readCopy(drive, name)) continue;
      const content = await store.findMetadata(name);
      if (content) files.set(name, content);
    }
    await store.write(drive, (folder) => writeDurably(folder, files));
  }
}

/** Deletes what we wrote on a drive. Its marker goes last, so that a crash leaves it findable. */
export async function releaseFolder(store: Store, drive: StoreDrive): Promise<void> {
  try {
    await store.write(drive, async (folder) => {
      await deleteStaging(folder);
      await deleteFiles(folder, (name) => isContent(store.manifest, name));
      await deleteFiles(folder, (name) => name === markerOf(drive));
    });
  } finally {
    // A crash may have left it with no marker.
    await deleteIfEmpty(store.folderOf(drive));
  }
}

/** Resolves to the drives' folders where that failed, or where the drive is missing. */
export async function deleteStore(store: Store): Promise<string[]> {
  const leftBehind: string[] = [];
  for (const drive of store.manifest.drives) {
    await releaseFolder(store, drive).catch(() => leftBehind.push(store.folderOf(drive)));
  }
  return leftBehind;
}
