import { installShards } from '../store/install';
import type { StoreDrive } from '../store/manifest';
import { moveLayers } from '../store/move';
import type { OpenCheckpoint } from '../store/recovery';
import { rewriteLayers } from '../store/rewrite';
import { MissingDriveError, type Store } from '../store/store';
import type { Work } from '../store/work';
import type { ModelDamage } from './damage';
import { pendingWork } from './model-info';
import { Hindrance } from './task';

export interface PendingHelp {
  openCheckpoint: OpenCheckpoint;
  /** Whether requests are reading the model, which then go first. */
  isInUse: () => boolean;
}

/** A drive that is pulled out makes all sorts of calls fail, and is then waited for. */
function blameMissingDrives(store: Store, error: unknown): unknown {
  const missing = (): StoreDrive[] => store.neededDrives.filter((drive) => !store.isPresent(drive));
  const cause = missing().length > 0 ? store.absenceOf(missing()) : error;
  if (!(cause instanceof MissingDriveError)) return cause;
  return new Hindrance(cause.message, () => missing().length === 0);
}

/** Does the install, move or rewrite that the manifest says is next, from its last commit. */
export async function finishPending(
  { name, store, damage }: { name: string; store: Store; damage: ModelDamage },
  { openCheckpoint, isInUse }: PendingHelp,
  work: Work,
): Promise<void> {
  const kind = pendingWork(store.manifest)?.kind;
  const beforeLayer = (): void => {
    const message = `The ${kind} goes on when ${name} has finished answering.`;
    if (isInUse()) throw new Hindrance(message, () => !isInUse());
  };
  try {
    if (kind === 'install') return await installShards(store, await openCheckpoint(), work);
    if (kind === 'move') await moveLayers(store, { openCheckpoint, beforeLayer }, work);
    else await rewriteLayers(store, { openCheckpoint, beforeLayer }, work);
    damage.afterMove();
  } catch (error) {
    throw blameMissingDrives(store, error);
  }
}
