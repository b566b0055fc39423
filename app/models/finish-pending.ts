import { installDrafter } from '../store/drafter';
import { installShards } from '../store/install';
import { readArchitecture } from '../store/layout';
import type { StoreDrive } from '../store/manifest';
import { moveLayers } from '../store/move';
import { rewriteLayers } from '../store/rewrite';
import { MissingDriveError, type Store } from '../store/store';
import type { Work } from '../store/work';
import type { ModelDamage } from './damage';
import { pendingWork } from './model-info';
import type { OpenCheckpoint, Sources } from './sources';
import { Hindrance } from './task';

export interface PendingHelp {
  sources: Sources;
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

/** Does the work that the manifest says is next, from its last commit. */
export async function finishPending(
  { name, store, damage }: { name: string; store: Store; damage: ModelDamage },
  { sources, openCheckpoint, isInUse }: PendingHelp,
  work: Work,
): Promise<void> {
  const kind = pendingWork(store.manifest)?.kind;
  const beforeLayer = (): void => {
    const message = `The ${kind} goes on when ${name} has finished answering.`;
    if (isInUse()) throw new Hindrance(message, () => !isInUse());
  };
  try {
    if (kind === 'install') return await installShards(store, await openCheckpoint(), work);
    damage.doubt();
    if (kind === 'drafter') {
      const target = { name, architecture: await readArchitecture(store) };
      const { source } = store.manifest.addingDrafter!;
      await installDrafter(store, await sources.openDrafter(source, work.signal, target), work);
    } else {
      const help = { openSource: sources.byLayer(store, openCheckpoint, work.signal), beforeLayer };
      await (kind === 'move' ? moveLayers : rewriteLayers)(store, help, work);
    }
    damage.afterMove();
  } catch (error) {
    throw blameMissingDrives(store, error);
  }
}
