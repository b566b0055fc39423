import { readdir, realpath } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import { onDrive } from '../drives/errors';
import { isBehind, readManifest, STORE_ENDING, type Manifest, type StoreDrive } from './manifest';
import { restoreMarkers } from './markers';
import { Store } from './store';

/** `/Volumes/A/models` may now be `<mount>/Volumes/A/models`, `<mount>/A/models` and so on. */
export function underMountPoints(folder: string, mountPoints: string[]): string[] {
  const parts = folder.split(sep);
  return mountPoints.flatMap((mount) => parts.map((_, n) => join(mount, ...parts.slice(n + 1))));
}

/** Looks for the missing drives in folders that nobody chose, where a copy will not do. */
export function locateDrives(store: Store, folders: string[]): void {
  for (const drive of store.manifest.drives) {
    const found = store.isPresent(drive)
      ? store.locationOf(drive)
      : folders.find((folder) => store.hasMovedTo(drive, folder));
    if (found) store.see(drive, found);
  }
}

/** Whether a drive in `location` has missed changes that it should have had by `manifest`. */
export async function isOutdated(
  drive: StoreDrive,
  location: string,
  manifest: Manifest,
): Promise<boolean> {
  const isWrittenTo = !manifest.drives.find(({ id }) => id === drive.id)?.retiring;
  return isWrittenTo && isBehind(join(location, manifest.folder), manifest);
}

/** The folders of the present drives of `store` that are outdated by `manifest`. */
export async function outdatedFolders(store: Store, manifest: Manifest): Promise<string[]> {
  const folders: string[] = [];
  for (const drive of store.presentDrives) {
    const folder = store.locationOf(drive);
    if (await isOutdated(drive, folder, manifest)) folders.push(folder);
  }
  return folders;
}

/** Takes folders that the user chose for the missing drives that they hold, or are copies of. */
export async function acceptDrives(store: Store, folders: string[]): Promise<void> {
  for (const folder of folders) {
    const drive = store.markedIn(folder);
    if (!drive || store.isPresent(drive)) continue;
    if (!(await isOutdated(drive, folder, store.manifest))) store.see(drive, folder);
  }
}

/** The stores' folders in these, which are drives' folders or the stores' own. Each comes once. */
export async function storeFoldersIn(folders: string[]): Promise<string[]> {
  const byRealPath = new Map<string, string>();
  for (const folder of folders) {
    const inside = (await onDrive(folder, () => readdir(folder))).map((name) => join(folder, name));
    for (const path of [folder, ...inside].filter((path) => path.endsWith(STORE_ENDING))) {
      byRealPath.set(await realpath(path).catch(() => path), path);
    }
  }
  return [...byRealPath.values()];
}

function storeIn(locations: string[], manifest: Manifest): Store {
  const store = new Store(manifest);
  const remembered = new Store(manifest);
  let isWhereItWas = true;
  for (const location of locations) {
    const drive = store.markedIn(location);
    if (!drive) continue;
    if (store.sightings.has(drive.id)) {
      const both = `${store.locationOf(drive)} and ${location}`;
      throw new Error(`${both} hold the same drive of ${manifest.name}. Choose one of them.`);
    }
    store.see(drive, location);
    isWhereItWas &&= remembered.driveIn(location) === drive;
  }
  // These may be copies, and the folders that they remember the originals.
  const trusted = isWhereItWas && store.sightings.size > 0 ? store.activeDrives : [];
  for (const drive of manifest.drives) {
    if (!store.sightings.has(drive.id) && !trusted.includes(drive)) {
      store.sightings.set(drive.id, null);
    }
  }
  return store;
}

/** The stores in folders that the user chose. */
export async function findStores(folders: string[]): Promise<Store[]> {
  const paths = await storeFoldersIn(folders);
  const newest = new Map<string, Manifest>();
  for (const path of paths) {
    const manifest = await readManifest(path);
    if (manifest?.folder !== basename(path)) continue;
    const generation = newest.get(manifest.folder)?.generation ?? -1;
    if (manifest.generation > generation) newest.set(manifest.folder, manifest);
  }
  if (newest.size === 0) throw new Error(`No installed model is in ${folders.join(', ')}.`);
  const stores: Store[] = [];
  for (const manifest of newest.values()) {
    const locations = paths.filter((path) => basename(path) === manifest.folder).map(dirname);
    await restoreMarkers(new Store(manifest), locations);
    stores.push(storeIn(locations, manifest));
  }
  return stores;
}
