import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { sum } from '../base/numbers';
import type { DriveChoice } from '../protocol/models';
import { arrange, type Arrangement, type Candidate } from './arrangement';
import { BlobWorkers } from './blobs';
import { claimFolder, releaseFolder } from './drive-folders';
import { writeDurably } from '../base/files';
import { blobLength, blobsOf } from './layer-table';
import { commitLayers, writeLayer } from './layer-writer';
import { metadataFiles, type Manifest, type StoreDrive } from './manifest';
import { Recovery, type OpenCheckpoint } from './recovery';
import { MissingDriveError, type Store } from './store';
import { StoredLayer } from './stored-layer';
import { bytesOn } from './verify';
import type { Work } from './work';

function isRemembered(store: Store, { folder }: DriveChoice): boolean {
  return store.manifest.drives.some((drive) => store.locationOf(drive) === resolve(folder));
}

/** The folders that the user has picked, as against those that only stand for drives that stay. */
export function newlyChosen(store: Store, choices: DriveChoice[]): string[] {
  return choices
    .filter((choice) => choice.replacesMissing || !isRemembered(store, choice))
    .map(({ folder }) => folder);
}

function candidateFor(store: Store, choice: DriveChoice, keepsSpeed: boolean): Candidate {
  const known = store.driveIn(choice.folder);
  if (known) {
    return {
      folder: store.locationOf(known),
      id: known.id,
      heldBytes: bytesOn(store, known),
      capBytes: choice.capBytes ?? known.capBytes,
      bytesPerSecond: choice.bytesPerSecond ?? (keepsSpeed ? known.bytesPerSecond : undefined),
    };
  }
  // It may be the empty mount point of a drive that was pulled out.
  if (isRemembered(store, choice) && !choice.replacesMissing)
    throw new MissingDriveError([choice.folder]);
  // A copy of one of the drives joins as a new one, and its files make room as they are rewritten.
  const original = store.markedIn(choice.folder);
  return { ...choice, heldBytes: original && bytesOn(store, original) };
}

/** Plans to hold the model on exactly the chosen drives. */
export async function arrangeMove(
  store: Store,
  choices: DriveChoice[],
  copies: number,
): Promise<Arrangement> {
  const blobBytes: number[][] = [];
  for (const layer of store.manifest.layers.keys()) {
    blobBytes.push(blobsOf(await store.table(layer)).map(blobLength));
  }
  let textBytes = 0;
  for (const name of Object.keys(store.manifest.textFiles)) {
    textBytes += (await store.readMetadata(name)).length;
  }
  // A new drive's speed compares only with speeds measured beside it.
  const keepsSpeeds = choices.every((c) => c.bytesPerSecond ?? store.driveIn(c.folder));
  const candidates = choices.map((choice) => candidateFor(store, choice, keepsSpeeds));
  return arrange(candidates, { copies, blobBytes, textBytes, stagingBytes: 0, moving: true });
}

async function admit(store: Store, drive: StoreDrive): Promise<void> {
  if (!store.isPresent(drive)) await claimFolder(store, drive);
  const files = new Map<string, Buffer>();
  for (const name of metadataFiles(store.manifest).keys()) {
    files.set(name, await store.readMetadata(name));
  }
  await store.write(drive, (folder) => writeDurably(folder, files));
}

/** Commits the new arrangement as the goal. Until a layer has moved, it is read where it was. */
export async function beginMove(store: Store, { drives, copies }: Arrangement): Promise<void> {
  const { activeDrives, manifest } = store;
  const shares = (list: StoreDrive[]): unknown => list.map(({ id, share }) => [id, share]);
  if (isDeepStrictEqual(shares(drives), shares(activeDrives))) return;

  for (const drive of drives) {
    if (!activeDrives.some(({ id }) => id === drive.id)) await admit(store, drive);
  }
  const leaving = manifest.drives
    .filter(({ id }) => !drives.some((drive) => drive.id === id))
    .map((drive) => ({ ...drive, share: 0, retiring: true }));
  await store.commit({
    drives: [...drives, ...leaving],
    copies,
    arrangement: manifest.arrangement + 1,
    moving: true,
  });
}

async function moveLayer(
  layer: StoredLayer,
  recovery: Recovery,
  workers: BlobWorkers,
  work: Work,
): Promise<void> {
  const { store, index, table, blobs } = layer;
  const job = {
    layer: index,
    contents: table,
    blobCount: blobs.length,
    append: false,
    reorder: false,
  };
  const written = await writeLayer(store, job, (put) =>
    workers.run(blobs, blobLength, async (blob, scratch) => {
      const { data } = await recovery.recover(blob, [...blob.checksums.keys()], scratch);
      await put(blob.index, { ...blob, data }, scratch);
      await work.advance(data.length * store.manifest.copies);
    }),
  );
  await commitLayers(store, [written]);
}

/** Bytes written, and bytes to write in all. */
export function moveProgress({ layers, arrangement, copies }: Manifest): [number, number] {
  const size = (layer: Manifest['layers'][number]): number => layer!.contentBytes * copies;
  const moved = layers.filter((layer) => layer!.arrangement === arrangement);
  return [sum(moved.map(size)), sum(layers.map(size))];
}

/** Rewrites the layers one by one, then lets the retiring drives go. Safe to kill at any moment. */
export async function moveLayers(
  store: Store,
  openCheckpoint: OpenCheckpoint,
  work: Work,
): Promise<void> {
  if (!store.manifest.moving) return;
  await store.sweep();
  work.reach(...moveProgress(store.manifest));
  const workers = new BlobWorkers();
  for (const [index, entry] of store.manifest.layers.entries()) {
    if (entry!.arrangement === store.manifest.arrangement) continue;
    const layer = await StoredLayer.open(store, index);
    await moveLayer(layer, new Recovery(layer, openCheckpoint, work.signal), workers, work);
  }
  // A drive is often retired because it is failing, so it may refuse this.
  const retired = store.manifest.drives.filter((drive) => drive.retiring);
  await Promise.allSettled(retired.map((drive) => releaseFolder(store, drive)));
  await store.commit({ drives: store.activeDrives, moving: false });
}
