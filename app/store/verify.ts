import { sum, sumBy } from '../base/numbers';
import { isDamaged, type DamageReport, type DriveDamage } from '../protocol/damage';
import { BlobWorkers, type Scratch } from './blobs';
import { blobLength, type Extent, type StoredBlob } from './layer-table';
import { MANIFEST, metadataFiles, readManifest, type StoreDrive } from './manifest';
import type { Store } from './store';
import { chunksOf, StoredLayer } from './stored-layer';
import type { Work } from './work';

export interface BlobDamage {
  blob: StoredBlob;
  /** On drives that are present. */
  faults: { extent: Extent; chunks: number[] }[];
  /** The chunks with no sound copy on any of them. */
  lost: number[];
}

export interface LayerDamage {
  layer: StoredLayer;
  blobs: BlobDamage[];
}

/** The manifest, a table or a text file. */
export interface FileDamage {
  drives: StoreDrive[];
  /** No drive that is present has a sound copy. */
  lost: boolean;
}

/** All that is wrong on the drives that are present. A repair takes out what it mends. */
export interface Findings {
  drives: StoreDrive[];
  checkedBytes: number;
  files: Map<string, FileDamage>;
  layers: LayerDamage[];
}

export function bytesOn(store: Store, drive: StoreDrive): number {
  return sum(store.manifest.layers.map((layer) => layer?.bytes[drive.id] ?? 0));
}

async function checkFiles(store: Store): Promise<Map<string, FileDamage>> {
  const { manifest } = store;
  const files = new Map<string, FileDamage>();
  for (const name of [...metadataFiles(manifest).keys(), MANIFEST]) {
    const drives: StoreDrive[] = [];
    for (const drive of store.presentDrives.filter(({ retiring }) => !retiring)) {
      const isSound =
        name === MANIFEST
          ? (await readManifest(store.folderOf(drive)))?.generation === manifest.generation
          : await store.readCopy(drive, name);
      if (!isSound) drives.push(drive);
    }
    if (drives.length === 0) continue;
    // The data folder has a copy of the manifest.
    const lost = name !== MANIFEST && !(await store.findMetadata(name));
    files.set(name, { drives, lost });
  }
  return files;
}

export async function checkBlob(
  layer: StoredLayer,
  blob: StoredBlob,
  scratch: Scratch,
  extents = blob.extents,
): Promise<BlobDamage> {
  const lost = new Set(blob.checksums.keys());
  const faults: BlobDamage['faults'] = [];
  for (const extent of extents.filter((each) => layer.driveOf(each))) {
    const target = scratch.take('read', extent.count * blob.chunkBytes);
    const sound = await layer.read(blob, extent, target);
    for (const chunk of sound) lost.delete(chunk);
    const chunks = chunksOf(extent).filter((chunk) => !sound.includes(chunk));
    if (chunks.length > 0) faults.push({ extent, chunks });
  }
  return { blob, faults, lost: [...lost] };
}

async function checkLayer(
  layer: StoredLayer,
  suspects: Set<string>,
  workers: BlobWorkers,
  work: Work,
): Promise<LayerDamage> {
  const checksAll = layer.drives.every(({ id }) => suspects.has(id));
  const blobs: BlobDamage[] = [];
  await workers.run(layer.blobs, blobLength, async (blob, scratch) => {
    const extents = blob.extents.filter(({ driveId }) => suspects.has(driveId));
    const damage = await checkBlob(layer, blob, scratch, extents);
    if (damage.faults.length > 0)
      blobs.push(checksAll ? damage : await checkBlob(layer, blob, scratch));
    else if (checksAll && damage.lost.length > 0) blobs.push(damage);
    await work.advance(sumBy(extents, ({ count }) => count * blob.chunkBytes));
  });
  return { layer, blobs };
}

/** Checks every small file, and the weights on `suspects`. Other drives are read only for copies. */
export async function findDamage(
  store: Store,
  work: Work,
  suspects = store.presentDrives,
): Promise<Findings> {
  const drives = store.presentDrives;
  const checkedBytes = sumBy(suspects, (drive) => bytesOn(store, drive));
  work.reach(0, checkedBytes);
  const files = await checkFiles(store);
  const [ids, workers] = [new Set(suspects.map(({ id }) => id)), new BlobWorkers()];
  const layers: LayerDamage[] = [];
  for (const [index, entry] of store.manifest.layers.entries()) {
    if (drives.length === 0 || files.get(entry!.table)?.lost) continue;
    const damage = await checkLayer(await StoredLayer.open(store, index), ids, workers, work);
    // A drive that was pulled out half-way is not a damaged one.
    store.requirePresent(drives);
    if (damage.blobs.length > 0 || damage.layer.cutShortOn.length > 0) layers.push(damage);
  }
  return { drives, checkedBytes, files, layers };
}

export function reportOf(store: Store, findings: Findings): DamageReport {
  const files = [...findings.files];
  const blobs = findings.layers.flatMap((damage) => damage.blobs);
  const faults = blobs.flatMap((damage) => damage.faults);
  const drives = store.manifest.drives.map((drive): DriveDamage => {
    const isIn = (list: StoreDrive[]): boolean => list.some(({ id }) => id === drive.id);
    const own = faults.filter(({ extent }) => extent.driveId === drive.id);
    const cutShort = findings.layers.filter(({ layer }) => isIn(layer.cutShortOn));
    return {
      driveId: drive.id,
      folder: store.locationOf(drive),
      missing: !isIn(findings.drives),
      damagedChunks: sumBy(own, ({ chunks }) => chunks.length),
      damagedFiles: [
        ...files.filter(([, damage]) => isIn(damage.drives)).map(([name]) => name),
        ...cutShort.map(({ layer }) => layer.file),
      ],
    };
  });
  return {
    checkedAt: Date.now(),
    checkedBytes: findings.checkedBytes,
    drives: drives.filter((drive) => drive.missing || isDamaged(drive)),
    lostChunks: sumBy(blobs, ({ lost }) => lost.length),
    lostFiles: files.filter(([, { lost }]) => lost).map(([name]) => name),
  };
}

export async function verifyStore(store: Store, work: Work): Promise<DamageReport> {
  return reportOf(store, await findDamage(store, work));
}
