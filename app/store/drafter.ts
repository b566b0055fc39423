import { existsSync } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { join } from 'node:path';
import prettyBytes from 'pretty-bytes';
import { readFully } from '../base/files';
import { sum, sumBy } from '../base/numbers';
import { ONLY_SHARD } from '../checkpoint/checkpoint';
import type { DrafterCheckpoint } from '../checkpoint/drafter';
import { spaceOf } from '../drives/space';
import { BlobWorkers, buildBlob, type ReadSpan } from './blobs';
import { requireSameHeader, whileChecking } from './install';
import { commitLayers, writeLayer, type WrittenLayer } from './layer-writer';
import { drafterLayer, modelLayers, versionOf, type Manifest, type StoreDrive } from './manifest';
import { deleteStagedDrafter, STAGED_DRAFTER, STAGING } from './own-files';
import { storedBytes } from './placement';
import { inStaging } from './staging';
import type { Store } from './store';
import { bytesOn } from './verify';
import type { Work } from './work';

/** What the manifest notes of a drafter that is yet to be added. */
export function drafterGoal({ source, fileBytes }: DrafterCheckpoint): Manifest['addingDrafter'] {
  return { source: source.origin, fileBytes };
}

async function stagedBytes(store: Store, drive: StoreDrive): Promise<number> {
  const path = join(store.folderOf(drive), STAGING, STAGED_DRAFTER);
  return existsSync(path) ? (await stat(path)).size : 0;
}

/** Resolves to the drive that a download waits on: the one that has its start, or the roomiest. */
async function requireRoom(store: Store, drafter: DrafterCheckpoint): Promise<StoreDrive> {
  const bytes = sum(drafter.blobBytes.map(storedBytes));
  const drives = await Promise.all(
    store.activeDrives.map(async (drive) => {
      const { freeBytes } = await spaceOf(store.folderOf(drive));
      const { dev: volume } = await stat(store.folderOf(drive));
      const staged = await stagedBytes(store, drive);
      const allowed = (drive.capBytes ?? Infinity) - bytesOn(store, drive) - staged;
      return { drive, volume, freeBytes, allowed, staged, needed: drive.share * bytes };
    }),
  );
  type Room = (typeof drives)[number];
  const spare = ({ volume, freeBytes, allowed, needed }: Room): number => {
    const onVolume = drives.filter((other) => other.volume === volume);
    return Math.min(freeBytes - sumBy(onVolume, (other) => other.needed), allowed - needed);
  };
  const staging = drives.toSorted((a, b) => b.staged - a.staged || spare(b) - spare(a))[0]!;
  if (drafter.source.download) staging.needed += drafter.fileBytes - staging.staged;
  const short = drives.find((room) => spare(room) < 0);
  if (!short) return staging.drive;
  throw new Error(
    `The drive ${store.locationOf(short.drive)} is ${prettyBytes(Math.ceil(-spare(short)))} ` +
      'short of space for the drafter. Free some, or raise its limit.',
  );
}

async function deleteDownloads(store: Store): Promise<void> {
  for (const drive of store.presentDrives) await store.write(drive, deleteStagedDrafter);
}

/** Commits the drafter as the goal. Any earlier one serves until this one is whole. */
export async function beginDrafter(store: Store, drafter: DrafterCheckpoint): Promise<void> {
  store.requirePresent(store.activeDrives);
  await deleteDownloads(store);
  await requireRoom(store, drafter);
  await store.commit({ addingDrafter: drafterGoal(drafter) });
}

/** Resolves to the path of its weights. */
async function fetchWeights(store: Store, drafter: DrafterCheckpoint, work: Work): Promise<string> {
  const { source, fileBytes } = drafter;
  const drive = await requireRoom(store, drafter);
  if (source.origin.kind === 'folder') {
    work.reach(0, sum(drafter.blobBytes));
    return join(source.origin.folder, ONLY_SHARD);
  }
  work.reach(await stagedBytes(store, drive), fileBytes);
  return inStaging(store, drive, async (folder) => {
    const path = join(folder, STAGED_DRAFTER);
    await source.download!(ONLY_SHARD, path, {
      signal: work.signal,
      onBytes: (count) => work.advance(count),
    });
    return path;
  });
}

async function writeWeights(
  store: Store,
  { source, header, contents }: DrafterCheckpoint,
  path: string,
  work: Work,
): Promise<WrittenLayer> {
  const layer = drafterLayer(store.manifest);
  const job = { layer, contents, blobCount: contents.blobs.length, append: false, reorder: false };
  const file = await open(path);
  const read: ReadSpan = (span, target) => readFully(file, ONLY_SHARD, span.offset, target);
  try {
    await requireSameHeader(ONLY_SHARD, header, read);
    return await writeLayer(store, job, (put) =>
      new BlobWorkers().run(
        [...contents.blobs.entries()],
        ([, blob]) => blob.bytes,
        async ([index, blob], scratch) => {
          await put(index, await buildBlob(blob, read, scratch), scratch);
          // A download has counted its bytes as they arrived.
          if (source.download) work.signal.throwIfAborted();
          else await work.advance(blob.bytes);
        },
      ),
    );
  } finally {
    await file.close();
  }
}

/** Stores the drafter in one commit. Safe to kill at any moment: a download goes on where it was. */
export async function installDrafter(
  store: Store,
  checkpoint: DrafterCheckpoint,
  work: Work,
): Promise<void> {
  const { source, config } = checkpoint;
  store.requirePresent(store.activeDrives);
  await store.sweep();
  const path = await fetchWeights(store, checkpoint, work);
  const written = await whileChecking(source, ONLY_SHARD, work.signal, () =>
    writeWeights(store, checkpoint, path, work),
  );
  // After the commit, nothing would come back for a download that a kill has left.
  await deleteDownloads(store);
  const drafter = { source: source.origin, architecture: config.architecture };
  await commitLayers(store, [written], { drafter, addingDrafter: undefined });
}

/** Gives up one that is being added, and leaves any that is installed. */
export async function cancelDrafter(store: Store): Promise<void> {
  await deleteDownloads(store);
  await store.commit({ addingDrafter: undefined });
}

/** The store is then as it was without one, and older releases open it again. */
export async function removeDrafter(store: Store): Promise<void> {
  await deleteDownloads(store);
  const rest = {
    layers: modelLayers(store.manifest),
    drafter: undefined,
    addingDrafter: undefined,
  };
  await store.commit({ ...rest, version: versionOf({ ...store.manifest, ...rest }) });
}
