import { sum } from '../base/numbers';
import type { DamageReport, DriveDamage } from '../protocol/models';
import { BlobWorkers } from './blobs';
import { blobLength, type Extent, type StoredBlob } from './layer-table';
import { MANIFEST, metadataFiles, readManifest, type StoreDrive } from './manifest';
import type { Store } from './store';
import { chunksOf, StoredLayer } from './stored-layer';
import type { Work } from './work';

export interface BlobDamage {
  blob: StoredBlob;
  /** On drives that are present. */
  faults: { extent: Extent; chunks: number[] }[];
  /** With no sound copy on any of them. */
  lostChunks: number;
}

export function bytesOn(store: Store, drive: StoreDrive): number {
  return sum(store.manifest.layers.map((layer) => layer?.bytes[drive.id] ?? 0));
}

export function beginScan(store: Store, work: Work): number {
  const bytes = sum(store.presentDrives.map((drive) => bytesOn(store, drive)));
  work.reach(0, bytes);
  return bytes;
}

export async function damagedMetadata(store: Store, drive: StoreDrive): Promise<string[]> {
  const manifest = await readManifest(store.folderOf(drive));
  const damaged = manifest?.generation === store.manifest.generation ? [] : [MANIFEST];
  for (const [name, hash] of metadataFiles(store.manifest)) {
    if (!(await store.readCopy(drive, name, hash))) damaged.push(name);
  }
  return damaged;
}

/** Reads every copy of every chunk of a layer. */
export async function scanLayer(
  layer: StoredLayer,
  workers: BlobWorkers,
  work: Work,
): Promise<BlobDamage[]> {
  const present = layer.store.presentDrives;
  const damage: BlobDamage[] = [];
  await workers.run(layer.blobs, blobLength, async (blob, scratch) => {
    const sound = new Set<number>();
    const faults: BlobDamage['faults'] = [];
    for (const extent of blob.extents) {
      if (!present.some(({ id }) => id === extent.driveId)) continue;
      const bytes = extent.count * blob.chunkBytes;
      const good = await layer.read(blob, extent, scratch.take('read', bytes));
      for (const chunk of good) sound.add(chunk);
      const chunks = chunksOf(extent).filter((chunk) => !good.includes(chunk));
      if (chunks.length > 0) faults.push({ extent, chunks });
      await work.advance(bytes);
    }
    const lostChunks = blob.checksums.length - sound.size;
    if (faults.length > 0 || lostChunks > 0) damage.push({ blob, faults, lostChunks });
  });
  // A drive that was pulled out half-way is not a damaged one.
  layer.store.requirePresent(present);
  return damage;
}

export async function verifyStore(store: Store, work: Work): Promise<DamageReport> {
  const checkedBytes = beginScan(store, work);
  const byDrive = new Map<string, DriveDamage>();
  for (const drive of store.manifest.drives) {
    const missing = !store.isPresent(drive);
    const damagedFiles = missing || drive.retiring ? [] : await damagedMetadata(store, drive);
    const folder = store.locationOf(drive);
    byDrive.set(drive.id, { driveId: drive.id, folder, missing, damagedChunks: 0, damagedFiles });
  }

  const workers = new BlobWorkers();
  let lostChunks = 0;
  for (const [index, entry] of store.manifest.layers.entries()) {
    // The loss of every copy of a table has been counted above.
    if (!(await store.findMetadata(entry!.table))) continue;
    const layer = await StoredLayer.open(store, index);
    for (const drive of store.presentDrives) {
      if (!layer.isWholeOn(drive)) byDrive.get(drive.id)!.damagedFiles.push(layer.file);
    }
    for (const damage of await scanLayer(layer, workers, work)) {
      lostChunks += damage.lostChunks;
      for (const { extent, chunks } of damage.faults) {
        byDrive.get(extent.driveId)!.damagedChunks += chunks.length;
      }
    }
  }
  const drives = [...byDrive.values()].filter(
    (drive) => drive.missing || drive.damagedChunks > 0 || drive.damagedFiles.length > 0,
  );
  return { checkedAt: Date.now(), checkedBytes, drives, lostChunks };
}
