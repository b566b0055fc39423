import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { native } from '../addon';
import { blobsOf, type Extent, type LayerTable, type StoredBlob } from './layer-table';
import type { StoreDrive } from './manifest';
import type { Store } from './store';

export function chunksOf({ first, count }: Extent): number[] {
  return Array.from({ length: count }, (_, n) => first + n);
}

/** Reads an extent to the start of `target`, and resolves to the blob's chunks that are sound. */
export async function readExtent(
  path: string,
  { chunkBytes, checksums }: StoredBlob,
  extent: Extent,
  target: Uint8Array,
): Promise<number[]> {
  const data = target.subarray(0, extent.count * chunkBytes);
  // A failing disk refuses reads, which is damage like any other.
  const bytesRead = await native()
    .readDirect(path, extent.offset, data)
    .catch(() => 0);
  const whole = data.subarray(0, bytesRead - (bytesRead % chunkBytes));
  if (whole.length === 0) return [];
  const found = await native().checksums(whole, chunkBytes);
  return chunksOf(extent).filter((chunk, n) => found[n] === checksums[chunk]);
}

/** Reads one committed layer past the page cache, checking every chunk. */
export class StoredLayer {
  readonly blobs: StoredBlob[];
  readonly file: string;
  /** Those that were present when it was opened. No other is read. */
  readonly drives: StoreDrive[];
  /** Of those, the ones whose file is absent or too short. */
  cutShortOn: StoreDrive[] = [];

  private constructor(
    readonly store: Store,
    readonly index: number,
    readonly table: LayerTable,
  ) {
    this.blobs = blobsOf(table);
    this.file = store.manifest.layers[index]!.weights;
    this.drives = store.presentDrives;
  }

  static async open(store: Store, index: number): Promise<StoredLayer> {
    const layer = new StoredLayer(store, index, await store.table(index));
    await layer.measure();
    return layer;
  }

  pathOn(drive: StoreDrive): string {
    return join(this.store.folderOf(drive), this.file);
  }

  driveOf({ driveId }: Extent): StoreDrive | undefined {
    return this.drives.find(({ id }) => id === driveId);
  }

  async measure(): Promise<void> {
    const { bytes } = this.store.manifest.layers[this.index]!;
    const cutShort: StoreDrive[] = [];
    for (const drive of this.drives.filter(({ id }) => id in bytes)) {
      if (((await this.lengthOn(drive)) ?? -1) < bytes[drive.id]!) cutShort.push(drive);
    }
    this.cutShortOn = cutShort;
  }

  /** As `readExtent`, and tells the store of any damage. */
  async read(blob: StoredBlob, extent: Extent, target: Uint8Array): Promise<number[]> {
    const drive = this.driveOf(extent);
    if (!drive) return [];
    const sound = await readExtent(this.pathOn(drive), blob, extent, target);
    const chunks = extent.count - sound.length;
    if (chunks > 0) this.store.noteDamage(drive, { chunks });
    return sound;
  }

  /** Opens the file, to tell one that is lost from one that we may not read. */
  private async lengthOn(drive: StoreDrive): Promise<number | undefined> {
    try {
      const file = await open(this.pathOn(drive));
      return (await file.stat().finally(() => file.close())).size;
    } catch (error) {
      return this.store.requireDamage(drive, error);
    }
  }
}
