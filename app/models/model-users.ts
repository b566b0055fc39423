import type { ModelLayout } from '../addon';
import { readLayout } from '../store/layout';
import type { StoreDrive } from '../store/manifest';
import type { Store } from '../store/store';

/** Whoever has a model open is told what happens to its drives. */
export interface ModelUser {
  /** The arguments of the engine's `setDrive`. */
  onDrive(drive: number, folder: string | null): void;
  /** The model's files are about to be replaced or removed: stop reading it, then resolve. */
  onRevoke(reason: string): Promise<void>;
}

export interface OpenModel {
  layout: ModelLayout;
  /** The engine has met that many more damaged chunks on a drive of the layout. */
  reportDamage(drive: number, chunks: number): void;
  close(): void;
}

/** Those who have a model open, and what each was last told of its drives. */
export class ModelUsers {
  private readonly told = new Map<ModelUser, { drive: StoreDrive; folder: string | null }[]>();
  private readonly opening = new Set<Promise<unknown>>();

  constructor(private readonly store: Store) {}

  open(user: ModelUser): Promise<OpenModel> {
    const opened = this.admit(user);
    this.opening.add(opened);
    return opened.finally(() => this.opening.delete(opened));
  }

  /** Tells each user of the drives that have come, gone or moved. */
  update(): void {
    const { store } = this;
    for (const [user, drives] of this.told) {
      for (const [index, told] of drives.entries()) {
        const folder = store.isPresent(told.drive) ? store.folderOf(told.drive) : null;
        if (told.folder !== folder) user.onDrive(index, (told.folder = folder));
      }
    }
  }

  async revoke(reason: string): Promise<void> {
    await Promise.allSettled(this.opening);
    const users = [...this.told.keys()];
    this.told.clear();
    await Promise.all(users.map((user) => user.onRevoke(reason)));
  }

  private async admit(user: ModelUser): Promise<OpenModel> {
    const { manifest } = this.store;
    const layout = await readLayout(this.store);
    // A move has committed a layer meanwhile.
    if (this.store.manifest !== manifest) return this.admit(user);
    const told = manifest.drives.map((drive, n) => ({ drive, folder: layout.drives[n]!.folder }));
    this.told.set(user, told);
    const reportDamage = (drive: number, chunks: number): void =>
      this.store.noteDamage(manifest.drives[drive]!, { chunks });
    return { layout, reportDamage, close: () => void this.told.delete(user) };
  }
}
