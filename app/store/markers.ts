import { readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sha256, syncFolder } from '../base/files';
import { blobsOf, decodeTable } from './layer-table';
import { MANIFEST, markerOf, type LayerEntry, type Manifest, type StoreDrive } from './manifest';
import { isMarker } from './own-files';
import type { Store } from './store';
import { readExtent } from './stored-layer';

/** Whether the layer's file in `folder` begins and ends with what that drive's should. */
async function hasWeightsOf(
  drive: StoreDrive,
  folder: string,
  layer: LayerEntry,
): Promise<boolean> {
  const table = await readFile(join(folder, layer.table)).catch(() => undefined);
  if (!table || sha256(table) !== layer.tableHash) return false;
  const parts = blobsOf(decodeTable(table))
    .flatMap((blob) => blob.extents.map((extent) => ({ blob, extent })))
    .filter(({ extent }) => extent.driveId === drive.id)
    .sort((a, b) => a.extent.offset - b.extent.offset);
  for (const { blob, extent } of [parts[0]!, parts.at(-1)!]) {
    const target = Buffer.alloc(extent.count * blob.chunkBytes);
    const sound = await readExtent(join(folder, layer.weights), blob, extent, target);
    if (sound.length < extent.count) return false;
  }
  return true;
}

/** Most files must have the drive's lengths, and one its weights: the rest may be damaged. */
async function isFolderOf(drive: StoreDrive, folder: string, manifest: Manifest): Promise<boolean> {
  const held = manifest.layers.filter((layer): layer is LayerEntry => !!layer?.bytes[drive.id]);
  // An install has written nothing on it yet, so only its place tells.
  if (held.length === 0) return folder === join(drive.folder, manifest.folder);
  const fitting: LayerEntry[] = [];
  for (const layer of held) {
    const { size } = await stat(join(folder, layer.weights)).catch(() => ({ size: 0 }));
    const bytes = layer.bytes[drive.id]!;
    // An install appends before it commits.
    if (manifest.install ? size >= bytes : size === bytes) fitting.push(layer);
  }
  if (2 * fitting.length < held.length) return false;
  for (const layer of fitting) if (await hasWeightsOf(drive, folder, layer)) return true;
  return false;
}

/** Mirrors hold the same bytes, so the drive that was last here is tried first, then the missing. */
function candidatesFor(store: Store, location: string): StoreDrive[] {
  const rank = (drive: StoreDrive): number =>
    store.locationOf(drive) === location ? 0 : store.isPresent(drive) ? 2 : 1;
  return store.manifest.drives.toSorted((a, b) => rank(a) - rank(b));
}

/**
 * Tools that tidy up delete empty files. A store's folder in one of `locations` that has no marker
 * gets that of the drive whose weights it holds, if it can be written to.
 */
export async function restoreMarkers(store: Store, locations: string[]): Promise<void> {
  for (const location of locations) {
    const folder = join(location, store.manifest.folder);
    const names = await readdir(folder).catch((): string[] => []);
    if (!names.includes(MANIFEST) || names.some(isMarker)) continue;
    const marked = locations.map((other) => store.markedIn(other));
    for (const drive of candidatesFor(store, location)) {
      if (marked.includes(drive) || !(await isFolderOf(drive, folder, store.manifest))) continue;
      await Promise.allSettled([writeMarker(folder, drive)]);
      break;
    }
  }
}

export async function writeMarker(storeFolder: string, drive: StoreDrive): Promise<void> {
  await writeFile(join(storeFolder, markerOf(drive)), '');
  await syncFolder(storeFolder);
}
