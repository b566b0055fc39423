import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { native } from '../addon';
import { blobsOf, type Extent, type LayerTable, type StoredBlob } from './layer-table';
import type { StoreDrive } from './manifest';
import type { Store } from './store';

export function chunksOf({ first, count }: Extent): number[] {
  return Array.from({ length: count }, (_, n) => first + n);
}

/** Reads one committed layer past the page cache, checking every chunk. */
export class StoredLayer {
  readonly blobs: StoredBlob[];
  readonly file: string;
  /** By drive id, for the files that can be opened. */
  private readonly lengths = new Map<string, number>();

  private constructor(
    readonly store: Store,
    readonly index: number,
    readonly table: LayerTable,
  ) {
    this.blobs = blobsOf(table);
    this.file = store.manifest.layers[index]!.weights;
  }

  static async open(store: Store, index: number): Promise<StoredLayer> {
    const layer = new StoredLayer(store, index, await store.table(index));
    for (const drive of store.presentDrives) await layer.measure(drive);
    return layer;
  }

  pathOn(drive: StoreDrive): string {
    return join(this.store.folderOf(drive), this.file);
  }

  isWholeOn(drive: StoreDrive): boolean {
    const expected = this.store.manifest.layers[this.index]!.bytes[drive.id];
    return expected === undefined || (this.lengths.get(drive.id) ?? -1) >= expected;
  }

  /** Reads an extent to the start of `target`, and resolves to the blob's chunks that are sound. */
  async read(blob: StoredBlob, extent: Extent, target: Uint8Array): Promise<number[]> {
    if (!this.lengths.has(extent.driveId)) return [];
    const { chunkBytes, checksums } = blob;
    const data = target.subarray(0, extent.count * chunkBytes);
    // A failing disk refuses reads, which is damage like any other.
    const bytesRead = await native()
      .readDirect(this.pathOn(this.store.drive(extent.driveId)), extent.offset, data)
      .catch(() => 0);
    const whole = data.subarray(0, bytesRead - (bytesRead % chunkBytes));
    if (whole.length === 0) return [];
    const found = await native().checksums(whole, chunkBytes);
    return chunksOf(extent).filter((chunk, n) => found[n] === checksums[chunk]);
  }

  /** Tells a file that is lost from one that we may not read. */
  private async measure(drive: StoreDrive): Promise<void> {
    try {
      const file = await open(this.pathOn(drive));
      this.lengths.set(drive.id, (await file.stat().finally(() => file.close())).size);
    } catch (error) {
      this.store.requireDamage(drive, error);
    }
  }
}
