import { sum } from '../base/numbers';
import { BlobWorkers } from './blobs';
import { releaseFolder, spreadMetadata } from './drive-folders';
import { blobLength } from './layer-table';
import { commitLayers, writeLayer } from './layer-writer';
import type { LayerEntry, Manifest } from './manifest';
import { canCancelMove } from './move-goal';
import { Recovery, type OpenLayerSource } from './recovery';
import type { Store } from './store';
import { StoredLayer } from './stored-layer';
import type { Work } from './work';

export interface MoveHelp {
  openSource: OpenLayerSource;
  /** May throw, to halt the move where nothing is lost. */
  beforeLayer: () => void;
}

async function copyLayer(
  layer: StoredLayer,
  { reorder, openSource }: { reorder: boolean; openSource: OpenLayerSource },
  workers: BlobWorkers,
  work: Work,
): Promise<void> {
  const { store, index, table, blobs } = layer;
  const recovery = new Recovery(layer, openSource, work.signal);
  const job = { layer: index, contents: table, blobCount: blobs.length, append: false, reorder };
  const written = await writeLayer(store, job, (put) =>
    workers.run(blobs, blobLength, async (blob, scratch) => {
      // An unfinished install has not reached it.
      if (blob.checksums.length === 0) return;
      const { data } = await recovery.recover(blob, [...blob.checksums.keys()], scratch);
      await put(blob.index, { ...blob, data }, scratch);
      await work.advance(data.length * store.manifest.copies);
    }),
  );
  await commitLayers(store, [written]);
}

/** Writes these layers anew by the manifest's shares, and commits each. */
export async function copyLayers(
  store: Store,
  { layers, reorder }: { layers: number[]; reorder: boolean },
  help: MoveHelp,
  work: Work,
): Promise<void> {
  // What an unplugged drive holds is not fetched again unasked.
  const openSource: OpenLayerSource = (layer) => {
    store.requirePresent(store.neededDrives);
    return help.openSource(layer);
  };
  await store.sweep();
  const workers = new BlobWorkers();
  for (const index of layers) {
    store.requirePresent(store.neededDrives);
    help.beforeLayer();
    await copyLayer(await StoredLayer.open(store, index), { reorder, openSource }, workers, work);
  }
}

/** Bytes written, and bytes to write in all. */
export function moveProgress({ layers, arrangement, copies }: Manifest): [number, number] {
  const size = (layer: LayerEntry): number => layer.contentBytes * copies;
  const installed = layers.filter((layer) => layer !== null);
  const moved = installed.filter((layer) => layer.arrangement === arrangement);
  return [sum(moved.map(size)), sum(installed.map(size))];
}

async function releaseRetiring(store: Store): Promise<void> {
  // Once a drive's marker may be gone, the move can neither wait for it nor go back to it.
  const drives = store.manifest.drives.map((d) => (d.retiring ? { ...d, givenUp: true } : d));
  await store.commit({ drives, movingFrom: undefined });
  // A drive is often retired because it is failing, so it may refuse this.
  const retired = drives.filter((drive) => drive.retiring);
  await Promise.allSettled(retired.map((drive) => releaseFolder(store, drive)));
  await store.commit({ drives: store.activeDrives, moving: false });
}

/** Moves the layers one by one, then lets the retiring drives go. Safe to kill at any moment. */
export async function moveLayers(store: Store, help: MoveHelp, work: Work): Promise<void> {
  const isOnward = canCancelMove(store.manifest);
  const { layers: entries, arrangement } = store.manifest;
  const layers = [...entries.keys()].filter(
    (n) => entries[n] && entries[n].arrangement !== arrangement,
  );
  work.reach(...moveProgress(store.manifest));
  await copyLayers(store, { layers, reorder: false }, help, work);
  // A move is often cancelled with the drive that it was to replace still missing.
  store.requirePresent(store.neededDrives.filter((drive) => isOnward || drive.retiring));
  const staying = store.presentDrives.filter((drive) => !drive.retiring);
  await spreadMetadata(store, staying);
  await releaseRetiring(store);
}
