import { constants } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { native } from '../addon';
import { sum } from '../base/numbers';
import type { BlobData, Scratch } from './blobs';
import { inBlocks, Reordering } from './expert-blocks';
import { sha256, writeFully } from '../base/files';
import { inParallel } from '../base/parallel';
import {
  blobLength,
  blobsOf,
  bytesOf,
  encodeTable,
  tableOf,
  type LayerContents,
  type StoredBlob,
} from './layer-table';
import { layerFile, placementOf, versionOf, type LayerEntry, type Manifest } from './manifest';
import { type Placement } from './placement';
import type { Store } from './store';

/** Flushing as we go keeps the drives writing while we read, and leaves the commit little to do. */
const FLUSH_EVERY_BYTES = 128 * 2 ** 20;

export const CREATE_OR_KEEP = constants.O_WRONLY | constants.O_CREAT;

/** A layer whose weights are safe on the drives, and which the next commit makes part of the store. */
export interface WrittenLayer {
  layer: number;
  entry: LayerEntry;
  table: Buffer;
}

export type PutBlob = (index: number, blob: BlobData, scratch: Scratch) => Promise<void>;

export interface LayerJob {
  layer: number;
  contents: LayerContents;
  blobCount: number;
  /** Add to what the manifest has of the layer, where an earlier shard began it. */
  append: boolean;
  /** MXFP4 experts that are put in the released order are stored as blocks. */
  reorder: boolean;
}

interface DriveFile {
  handle: FileHandle;
  end: number;
}

class LayerWriter {
  /** By the drive's place in the manifest. */
  private readonly files = new Map<number, DriveFile>();
  private readonly placement: Placement;
  private readonly earlier: LayerEntry | null;
  private readonly weights: string;
  private contents: LayerContents;
  private blobs: StoredBlob[];
  private unflushedBytes = 0;
  private flushed: Promise<void> = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly job: LayerJob,
  ) {
    const { layers, generation } = store.manifest;
    this.placement = placementOf(store.manifest);
    this.earlier = job.append ? layers[job.layer]! : null;
    this.weights = this.earlier?.weights ?? layerFile(job.layer, generation + 1, 'weights');
    this.contents = structuredClone({
      tensors: job.contents.tensors,
      experts: job.reorder ? inBlocks(job.contents.experts) : job.contents.experts,
    });
    this.blobs = Array.from({ length: job.blobCount }, (_, index) => ({
      index,
      chunkBytes: 0,
      checksums: new Uint32Array(),
      extents: [],
    }));
  }

  async open(): Promise<void> {
    if (this.earlier) {
      const table = await this.store.table(this.job.layer);
      this.contents = table;
      this.blobs = blobsOf(table);
    }
    for (const [index, drive] of this.store.manifest.drives.entries()) {
      if (drive.retiring) continue;
      await this.store.write(drive, async (folder) => {
        const handle = await open(join(folder, this.weights), CREATE_OR_KEEP);
        const end = this.earlier?.bytes[drive.id] ?? 0;
        this.files.set(index, { handle, end });
        // Drops what an interrupted run wrote and never committed.
        await handle.truncate(end);
      });
    }
  }

  async put(index: number, blob: BlobData, scratch: Scratch): Promise<void> {
    const encoded = await this.encode(index, blob, scratch);
    const { data, chunkBytes, checksums, releasedChecksums, packed } = encoded;
    const ranges = this.placement.ranges(this.job.layer, index, checksums.length);
    const extents = ranges.map(({ drive, first, count }) => {
      const file = this.files.get(drive)!;
      const offset = file.end;
      file.end += count * chunkBytes;
      return { driveId: this.store.manifest.drives[drive]!.id, first, count, offset };
    });
    this.blobs[index] = { index, chunkBytes, checksums, releasedChecksums, extents };
    if (packed) this.markPacked(index);

    for (const [n, { first, count, offset }] of extents.entries()) {
      const bytes = data.subarray(first * chunkBytes, (first + count) * chunkBytes);
      await this.onFile(ranges[n]!.drive, (handle) => writeFully(handle, offset, bytes));
      this.unflushedBytes += bytes.length;
    }
    if (this.unflushedBytes >= FLUSH_EVERY_BYTES) await this.startFlush();
  }

  async finish(): Promise<WrittenLayer> {
    await this.flushed;
    await inParallel([...this.files.keys()], (drive) => this.onFile(drive, (file) => file.sync()));
    const { drives, generation, arrangement } = this.store.manifest;
    const ends = [...this.files].map(([drive, { end }]) => [drives[drive]!.id, end] as const);
    const bytes = Object.fromEntries(ends);
    const described = tableOf(this.contents, Object.keys(bytes), this.blobs);
    const table = encodeTable(described);
    const entry: LayerEntry = {
      table: layerFile(this.job.layer, generation + 1, 'table'),
      tableHash: sha256(table),
      weights: this.weights,
      bytes,
      contentBytes: sum(this.blobs.map(blobLength)),
      contentHash: sha256(bytesOf(described.releasedChecksums ?? described.checksums)),
      arrangement,
    };
    if (described.experts?.gate.encoding === 'mxfp4-blocks') entry.inBlocks = true;
    return { layer: this.job.layer, entry, table };
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.flushed]);
    await Promise.allSettled([...this.files.values()].map(({ handle }) => handle.close()));
  }

  private async encode(index: number, blob: BlobData, scratch: Scratch): Promise<BlobData> {
    const reordering = Reordering.of(index, this.job.contents.experts, this.contents.experts);
    if (!reordering) return blob;
    const data = await reordering.apply(blob.data, scratch);
    const checksums = await native().checksums(data, blob.chunkBytes);
    return { ...blob, data, checksums, releasedChecksums: blob.checksums };
  }

  private markPacked(blob: number): void {
    const panels = Object.values(this.contents.tensors).flatMap((tensor) => tensor.panels);
    panels.find((panel) => panel.blob === blob)!.encoding = 'packed-bf16';
  }

  /** Resolves when the flush before it has ended, so that writing can't run far ahead. */
  private startFlush(): Promise<void> {
    const previous = this.flushed;
    this.unflushedBytes = 0;
    this.flushed = previous.then(async () => {
      for (const drive of this.files.keys()) await this.onFile(drive, (file) => file.datasync());
    });
    // Its failure is reported by the next flush, or by `finish`.
    this.flushed.catch(() => {});
    return previous;
  }

  private async onFile(drive: number, work: (file: FileHandle) => Promise<void>): Promise<void> {
    try {
      await work(this.files.get(drive)!.handle);
    } catch (error) {
      throw this.store.explain(this.store.manifest.drives[drive]!, error);
    }
  }
}

/** Spreads the blobs that `fill` puts over the drives, by the manifest's shares. */
export async function writeLayer(
  store: Store,
  job: LayerJob,
  fill: (put: PutBlob) => Promise<void>,
): Promise<WrittenLayer> {
  const writer = new LayerWriter(store, job);
  try {
    await writer.open();
    await fill((index, blob, scratch) => writer.put(index, blob, scratch));
    return await writer.finish();
  } finally {
    await writer.close();
  }
}

export function commitLayers(
  store: Store,
  written: WrittenLayer[],
  changes: Partial<Manifest> = {},
): Promise<void> {
  const layers = [...store.manifest.layers];
  for (const { layer, entry } of written) layers[layer] = entry;
  const tables = new Map(written.map(({ entry, table }) => [entry.table, table]));
  const version = versionOf({ ...store.manifest, ...changes, layers });
  return store.commit({ ...changes, version, layers }, tables);
}
