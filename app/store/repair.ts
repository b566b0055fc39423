import { open, type FileHandle } from 'node:fs/promises';
import { readSmallFile } from '../checkpoint/checkpoint';
import { describeSource } from '../checkpoint/source';
import type { RepairReport } from '../protocol/models';
import { BlobWorkers, buildBlob } from './blobs';
import { sha256, syncFolder, writeDurably, writeFully } from '../base/files';
import { blobLength } from './layer-table';
import { commitLayers, CREATE_OR_KEEP, writeLayer } from './layer-writer';
import { MANIFEST, type StoreDrive } from './manifest';
import { rangeReader, Recovery, type OpenCheckpoint } from './recovery';
import type { Store } from './store';
import { StoredLayer } from './stored-layer';
import { beginScan, damagedMetadata, scanLayer, type BlobDamage } from './verify';
import type { Work } from './work';

export interface RepairHelp {
  openCheckpoint: OpenCheckpoint;
  /** Awaited before a layer gets new files, which an open engine would not know of. */
  beforeRewrite: () => Promise<void>;
}

function patch(
  layer: StoredLayer,
  drive: StoreDrive,
  work: (file: FileHandle) => Promise<void>,
): Promise<void> {
  return layer.store.write(drive, async () => {
    const file = await open(layer.pathOn(drive), CREATE_OR_KEEP);
    await work(file).finally(() => file.close());
  });
}

/** Writes only bytes that are known to be right, where they belong, so it is safe to interrupt. */
class Repair {
  readonly report: RepairReport = {
    copiedChunks: 0,
    fetchedChunks: 0,
    restoredFiles: 0,
  };
  private readonly workers = new BlobWorkers();

  constructor(
    private readonly store: Store,
    private readonly help: RepairHelp,
    private readonly work: Work,
  ) {}

  async run(): Promise<void> {
    const { store } = this;
    if (store.presentDrives.length === 0) store.requirePresent(store.manifest.drives);
    beginScan(store, this.work);
    for (const [index, entry] of store.manifest.layers.entries()) {
      if (await store.findMetadata(entry!.table)) await this.repairLayer(index);
      else await this.rewriteLayer(index);
    }
    for (const drive of store.presentDrives) if (!drive.retiring) await this.repairMetadata(drive);
  }

  private async repairLayer(index: number): Promise<void> {
    const layer = await StoredLayer.open(this.store, index);
    const damage = await scanLayer(layer, this.workers, this.work);
    const recovery = new Recovery(layer, this.help.openCheckpoint, this.work.signal);
    await this.workers.run(
      damage,
      ({ blob }) => blobLength(blob),
      async (damaged, scratch) => {
        this.work.signal.throwIfAborted();
        const wanted = damaged.faults.flatMap(({ chunks }) => chunks);
        const { data, fetched } = await recovery.recover(damaged.blob, wanted, scratch);
        await this.patchBlob(layer, damaged, data);
        this.report.fetchedChunks += fetched.length;
        this.report.copiedChunks += wanted.length - fetched.length;
      },
    );
    const patched = new Set(damage.flatMap(({ faults }) => faults.map((f) => f.extent.driveId)));
    for (const drive of this.store.presentDrives) {
      if (!patched.has(drive.id) && layer.isWholeOn(drive)) continue;
      await patch(layer, drive, (file) => file.sync());
      await this.store.write(drive, syncFolder);
    }
  }

  private async patchBlob(layer: StoredLayer, damage: BlobDamage, data: Uint8Array): Promise<void> {
    const { chunkBytes } = damage.blob;
    for (const { extent, chunks } of damage.faults) {
      await patch(layer, this.store.drive(extent.driveId), async (file) => {
        for (const chunk of chunks) {
          const bytes = data.subarray(chunk * chunkBytes, (chunk + 1) * chunkBytes);
          await writeFully(file, extent.offset + (chunk - extent.first) * chunkBytes, bytes);
        }
      });
    }
  }

  /** Without its table a layer's files mean nothing, so it is installed again. */
  private async rewriteLayer(layer: number): Promise<void> {
    const { store, work } = this;
    const checkpoint = await this.help.openCheckpoint();
    const recipe = await checkpoint.recipe(layer, work.signal);
    const read = rangeReader(checkpoint, work.signal);
    const reorder = store.manifest.layers[layer]!.inBlocks ?? false;
    const job = { layer, contents: recipe, blobCount: recipe.blobs.length, append: false, reorder };
    const written = await writeLayer(store, job, (put) =>
      this.workers.run(
        [...recipe.blobs.entries()],
        ([, blob]) => blob.bytes,
        async ([index, blob], scratch) => {
          const built = await buildBlob(blob, read, scratch);
          await put(index, built, scratch);
          this.report.fetchedChunks += built.checksums.length;
          await work.advance(built.data.length);
        },
      ),
    );
    if (written.entry.contentHash !== store.manifest.layers[layer]!.contentHash) {
      await store.sweep();
      throw new Error(`${describeSource(checkpoint.source.origin)} has other weights.`);
    }
    await this.help.beforeRewrite();
    await commitLayers(store, [written]);
    this.report.restoredFiles += store.activeDrives.length;
  }

  private async repairMetadata(drive: StoreDrive): Promise<void> {
    const { store } = this;
    for (const name of await damagedMetadata(store, drive)) {
      if (name === MANIFEST) await store.writeManifest(drive, store.manifest);
      else {
        const content = (await store.findMetadata(name)) ?? (await this.fetchTextFile(name));
        await store.write(drive, (folder) => writeDurably(folder, [[name, content]]));
      }
      this.report.restoredFiles++;
    }
  }

  private async fetchTextFile(name: string): Promise<Buffer> {
    const { source } = await this.help.openCheckpoint();
    const content = await readSmallFile(source, name, this.work.signal);
    if (sha256(content) !== this.store.manifest.textFiles[name]) {
      throw new Error(`${describeSource(source.origin)} has another ${name} than was installed.`);
    }
    return content;
  }
}

/** Mends the drives that are present. */
export async function repairStore(
  store: Store,
  help: RepairHelp,
  work: Work,
): Promise<RepairReport> {
  const repair = new Repair(store, help, work);
  await repair.run();
  return repair.report;
}
