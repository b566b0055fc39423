import { join, resolve } from 'node:path';
import type { Inspection } from '../checkpoint/inspection';
import type { DriveChoice } from '../protocol/models';
import { arrange, arrangeInstall, type Arrangement, type Candidate } from './arrangement';
import { blobLength, blobsOf, decodeTable } from './layer-table';
import { isBehind } from './manifest';
import type { PlanRequest } from './planner';
import { stagingBytes } from './staging';
import { MissingDriveError, type Store } from './store';
import { bytesOn } from './verify';

type Sizes = Pick<PlanRequest, 'blobBytes' | 'textBytes' | 'stagingBytes'>;

function isRemembered(store: Store, { folder }: DriveChoice): boolean {
  return store.manifest.drives.some((drive) => store.locationOf(drive) === resolve(folder));
}

/** The folders that the user has picked, as against those that only stand for drives that stay. */
export function newlyChosen(store: Store, choices: DriveChoice[]): string[] {
  return choices
    .filter((choice) => choice.replacesMissing || !isRemembered(store, choice))
    .map(({ folder }) => folder);
}

async function newCandidate(store: Store, choice: DriveChoice): Promise<Candidate> {
  const { manifest } = store;
  // It may be the empty mount point of a drive that was pulled out.
  if (isRemembered(store, choice) && !choice.replacesMissing) {
    throw new MissingDriveError([choice.folder]);
  }
  if (!store.isWhole && (await isBehind(join(choice.folder, manifest.folder), manifest))) {
    throw new Error(
      `${choice.folder} holds an older copy of ${manifest.name}, which may be the last. ` +
        'Adopt it, or choose another folder.',
    );
  }
  // A copy of one of the drives joins as a new one, and its files make room as they are rewritten.
  const original = store.markedIn(choice.folder);
  return { ...choice, heldBytes: original && bytesOn(store, original) };
}

async function candidatesFor(store: Store, choices: DriveChoice[]): Promise<Candidate[]> {
  // A new drive's speed compares only with speeds measured beside it.
  const keepsSpeeds = choices.every((c) => c.bytesPerSecond ?? store.driveIn(c.folder));
  const candidates = choices.map(async (choice) => {
    const known = store.driveIn(choice.folder);
    if (!known) return newCandidate(store, choice);
    return {
      folder: store.locationOf(known),
      id: known.id,
      heldBytes: bytesOn(store, known),
      capBytes: choice.capBytes === undefined ? known.capBytes : choice.capBytes,
      bytesPerSecond: choice.bytesPerSecond ?? (keepsSpeeds ? known.bytesPerSecond : undefined),
    };
  });
  return Promise.all(candidates);
}

/** A file with no good copy is no obstacle: Repair can restore it once the drives are replaced. */
async function storedSizes(store: Store): Promise<Sizes> {
  const blobBytes: number[][] = [];
  for (const layer of store.manifest.layers) {
    const table = await store.findMetadata(layer!.table);
    blobBytes.push(table ? blobsOf(decodeTable(table)).map(blobLength) : [layer!.contentBytes]);
  }
  let textBytes = 0;
  for (const name of Object.keys(store.manifest.textFiles)) {
    textBytes += (await store.findMetadata(name))?.length ?? 0;
  }
  return { blobBytes, textBytes, stagingBytes: 0 };
}

function releasedSizes({ blobBytes, checkpoint }: Inspection): Sizes {
  return { blobBytes, textBytes: checkpoint.textBytes, stagingBytes: stagingBytes(checkpoint) };
}

/** Plans to hold the model on exactly the chosen drives. The source says what is yet to come. */
export async function arrangeMove(
  store: Store,
  { drives, copies }: { drives: DriveChoice[]; copies: number },
  inspect: () => Promise<Inspection>,
): Promise<Arrangement> {
  const candidates = await candidatesFor(store, drives);
  if (store.presentDrives.length === 0) return arrangeInstall(await inspect(), candidates, copies);
  const { install } = store.manifest;
  const sizes = install ? releasedSizes(await inspect()) : await storedSizes(store);
  const staging = candidates.findIndex(({ id }) => install && id === install.stagingDrive);
  const stagingDrive = staging < 0 ? undefined : staging;
  return arrange(candidates, { ...sizes, copies, moving: true, stagingDrive });
}
