import { isDeepStrictEqual } from 'node:util';
import type { Arrangement } from './arrangement';
import { claimFolder, spreadMetadata } from './drive-folders';
import type { Manifest, StoreDrive } from './manifest';
import type { Store } from './store';
import { bytesOn } from './verify';

/** False for a move that is already on its way back, or is part of an install. */
export function canCancelMove({ movingFrom, arrangement }: Manifest): boolean {
  return movingFrom !== undefined && movingFrom.arrangement !== arrangement;
}

/** `drives`, and then the others as retiring. `giveUp` is asked about those that are missing. */
function withRetiring(
  store: Store,
  drives: StoreDrive[],
  giveUp: (drive: StoreDrive) => boolean,
): StoreDrive[] {
  const leaving = store.manifest.drives.filter(({ id }) => !drives.some((own) => own.id === id));
  const retiring = leaving.map((drive) => {
    const givenUp = !store.isPresent(drive) && (drive.givenUp || giveUp(drive));
    return { ...drive, share: 0, retiring: true, givenUp };
  });
  return [...drives, ...retiring];
}

/**
 * Commits the new arrangement as the goal. Until a layer has moved, it is read where it was.
 * A drive that went missing while it was retiring is waited for, unless its folder is in `giveUp`.
 */
export async function beginMove(
  store: Store,
  { drives, copies, stagingDrive }: Arrangement,
  giveUp: string[],
): Promise<void> {
  const { activeDrives, manifest } = store;
  const isUnwanted = (drive: StoreDrive): boolean =>
    !drive.retiring || giveUp.includes(store.locationOf(drive));
  const all = withRetiring(store, drives, isUnwanted);
  const shares = (list: StoreDrive[]): unknown => list.map(({ id, share }) => [id, share]);
  if (isDeepStrictEqual(shares(drives), shares(activeDrives))) return store.commit({ drives: all });

  for (const drive of drives) if (!store.drive(drive.id)) await claimFolder(store, drive);
  await spreadMetadata(store, drives);
  const { install, moving, layers, arrangement } = manifest;
  const before = { drives: manifest.drives, copies: manifest.copies, arrangement };
  await store.commit({
    drives: all,
    copies,
    // After a cancelled move, some layers are past the manifest's own count.
    arrangement: Math.max(arrangement, ...layers.map((layer) => layer?.arrangement ?? 0)) + 1,
    moving: true,
    movingFrom: moving || install ? manifest.movingFrom : before,
    install: install && { ...install, stagingDrive },
  });
}

/** Makes the earlier arrangement the goal again, so that only the layers that moved go back. */
export async function cancelMove(store: Store): Promise<void> {
  const { movingFrom, name } = store.manifest;
  if (!movingFrom) throw new Error(`${name} has no move that can be cancelled.`);
  const present = movingFrom.drives.filter((drive) => store.isPresent(drive));
  await spreadMetadata(store, present);
  const drives = withRetiring(store, movingFrom.drives, (drive) => bytesOn(store, drive) === 0);
  await store.commit({ ...movingFrom, drives });
}
