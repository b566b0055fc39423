import { open, type FileHandle } from 'node:fs/promises';
import { sha256, syncFolder, writeDurably, writeFully } from '../base/files';
import { sumBy } from '../base/numbers';
import { readSmallFile } from '../checkpoint/checkpoint';
import { describeSource } from '../checkpoint/source';
import { isDamaged, mayNeedSource, type DamageReport, type RepairReport } from '../protocol/damage';
import { BlobWorkers, buildBlob } from './blobs';
import { blobLength } from './layer-table';
import { commitLayers, CREATE_OR_KEEP, writeLayer } from './layer-writer';
import { encodeManifest, MANIFEST, type StoreDrive } from './manifest';
import { rangeReader, Recovery, type OpenLayerSource } from './recovery';
import type { Store } from './store';
import type { StoredLayer } from './stored-layer';
import { checkBlob, reportOf, type BlobDamage, type Findings, type LayerDamage } from './verify';
import type { Work } from './work';

const noSource: OpenLayerSource = () => Promise.reject(new Error('Its copy has just failed too.'));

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

/** Writes these chunks of `data` wherever they are damaged. */
async function patchBlob(
  layer: StoredLayer,
  { blob: { chunkBytes }, faults }: BlobDamage,
  data: Uint8Array,
  known: number[],
): Promise<void> {
  for (const { extent, chunks } of faults) {
    await patch(layer, layer.driveOf(extent)!, async (file) => {
      for (const chunk of chunks.filter((each) => known.includes(each))) {
        const bytes = data.subarray(chunk * chunkBytes, (chunk + 1) * chunkBytes);
        await writeFully(file, extent.offset + (chunk - extent.first) * chunkBytes, bytes);
      }
    });
  }
}

/** Once for each damaged copy: those that `lost` has, or those that it does not. */
function damagedChunks({ faults, lost }: BlobDamage, areLost: boolean): number[] {
  return faults.flatMap(({ chunks }) => chunks).filter((chunk) => lost.includes(chunk) === areLost);
}

/**
 * Writes only bytes that are known to be right, where they belong, so it is safe to interrupt.
 * After a failure, either pass can be run again and goes on from where it was.
 */
export class Repair {
  readonly report: RepairReport = { copiedChunks: 0, fetchedChunks: 0, restoredFiles: 0 };
  private readonly workers = new BlobWorkers();

  constructor(
    private readonly store: Store,
    private readonly findings: Findings,
    private readonly work: Work,
  ) {}

  get remaining(): DamageReport {
    return reportOf(this.store, this.findings);
  }

  async fromCopies(): Promise<void> {
    const { store, findings } = this;
    for (const [name, { lost }] of findings.files) {
      if (!lost && name !== MANIFEST) await this.restore(name, await store.readMetadata(name));
    }
    await this.mendLayers();
    // An older manifest may be all that makes sense of a drive's files, until the rest is right.
    if (!mayNeedSource(this.remaining)) await this.restoreManifest();
  }

  /** Fetches what has no copy, and rejects if anything is still damaged after that. */
  async fromSource(openSource: OpenLayerSource): Promise<void> {
    const { store, findings } = this;
    await this.mendLayers(openSource);
    for (const name of [...findings.files.keys()].filter((each) => each !== MANIFEST)) {
      const layer = store.manifest.layers.findIndex((entry) => entry!.table === name);
      if (layer >= 0) await this.rewriteLayer(layer, openSource);
      else await this.restore(name, await this.fetchTextFile(name, openSource));
      findings.files.delete(name);
    }
    await this.restoreManifest();
    const failing = this.remaining.drives.find(isDamaged);
    if (failing) {
      throw new Error(`The drive ${failing.folder} loses what is written to it. Replace it.`);
    }
  }

  private async restoreManifest(): Promise<void> {
    if (this.findings.files.has(MANIFEST)) {
      await this.restore(MANIFEST, encodeManifest(this.store.manifest));
    }
  }

  private async restore(name: string, content: Buffer): Promise<void> {
    const { drives } = this.findings.files.get(name)!;
    for (const drive of [...drives]) {
      this.work.signal.throwIfAborted();
      await this.store.write(drive, (folder) => writeDurably(folder, [[name, content]]));
      drives.shift();
      this.report.restoredFiles++;
    }
    this.findings.files.delete(name);
  }

  /** With a checkpoint, the chunks that have no copy. Without one, the others. */
  private async mendLayers(openSource?: OpenLayerSource): Promise<void> {
    const { layers } = this.findings;
    const bytesOf = (damage: BlobDamage): number =>
      damagedChunks(damage, !!openSource).length * damage.blob.chunkBytes;
    const bytes = sumBy(layers, ({ blobs }) => sumBy(blobs, bytesOf));
    if (bytes > 0) this.work.reach(0, bytes);
    for (const damage of layers) {
      const { layer, blobs } = damage;
      const ids = new Set(blobs.flatMap(({ faults }) => faults.map((f) => f.extent.driveId)));
      const patched = layer.drives.filter((d) => ids.has(d.id) || layer.cutShortOn.includes(d));
      await this.mendBlobs(damage, openSource);
      for (const drive of patched) {
        await patch(layer, drive, (file) => file.sync());
        await this.store.write(drive, syncFolder);
      }
      // Files that lacked chunks have been counted by those.
      this.report.restoredFiles += layer.cutShortOn.filter(({ id }) => !ids.has(id)).length;
      await layer.measure();
    }
  }

  private mendBlobs({ layer, blobs }: LayerDamage, open?: OpenLayerSource): Promise<void> {
    const recovery = new Recovery(layer, open ?? noSource, this.work.signal);
    return this.workers.run(
      blobs,
      ({ blob }) => blobLength(blob),
      async (damage, scratch) => {
        const wanted = damagedChunks(damage, !!open);
        if (wanted.length === 0) return;
        this.work.signal.throwIfAborted();
        const { data, fetched } = await recovery.recover(damage.blob, wanted, scratch);
        await patchBlob(layer, damage, data, wanted);
        // Read back, as a failing drive may take a write and keep nothing.
        Object.assign(damage, await checkBlob(layer, damage.blob, scratch));
        this.report.fetchedChunks += fetched.length;
        this.report.copiedChunks += wanted.filter((chunk) => !fetched.includes(chunk)).length;
        await this.work.advance(wanted.length * damage.blob.chunkBytes);
      },
    );
  }

  /** Without its table a layer's files mean nothing, so it is installed again. */
  private async rewriteLayer(layer: number, openSource: OpenLayerSource): Promise<void> {
    const { store, work } = this;
    const { contentBytes, contentHash, inBlocks: reorder = false } = store.manifest.layers[layer]!;
    const checkpoint = await openSource(layer);
    const recipe = await checkpoint.recipe(layer, work.signal);
    const read = rangeReader(checkpoint, work.signal);
    const job = { layer, contents: recipe, blobCount: recipe.blobs.length, append: false, reorder };
    let chunks = 0;
    work.reach(0, contentBytes);
    const written = await writeLayer(store, job, (put) =>
      this.workers.run(
        [...recipe.blobs.entries()],
        ([, blob]) => blob.bytes,
        async ([index, blob], scratch) => {
          const built = await buildBlob(blob, read, scratch);
          await put(index, built, scratch);
          chunks += built.checksums.length;
          await work.advance(built.data.length);
        },
      ),
    );
    if (written.entry.contentHash !== contentHash) {
      await store.sweep();
      throw new Error(`${describeSource(checkpoint.source.origin)} has other weights.`);
    }
    await commitLayers(store, [written]);
    this.report.fetchedChunks += chunks;
    this.report.restoredFiles += store.activeDrives.length;
  }

  private async fetchTextFile(name: string, openSource: OpenLayerSource): Promise<Buffer> {
    // Text files come with the model's own layers.
    const { source } = await openSource(0);
    const content = await readSmallFile(source, name, this.work.signal);
    if (sha256(content) !== this.store.manifest.textFiles[name]) {
      throw new Error(`${describeSource(source.origin)} has another ${name} than was installed.`);
    }
    return content;
  }
}
