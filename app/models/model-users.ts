import type { ModelLayout } from '../addon';
import { readLayout } from '../store/layout';
import type { Store } from '../store/store';

/** Whoever has a model open is told what happens to its drives. */
export interface ModelUser {
  /** The arguments of the engine's `setDrive`. */
  onDrive(drive: number, folder: string | null): void;
  /** The model is about to be moved or removed: stop reading it, then resolve. */
  onRevoke(reason: string): Promise<void>;
}

export interface OpenModel {
  layout: ModelLayout;
  close(): void;
}

/** Those who have a model open, and what each was last told of its drives. */
export class ModelUsers {
  private readonly told = new Map<ModelUser, (string | null)[]>();
  private readonly opening = new Set<Promise<unknown>>();

  constructor(private readonly store: Store) {}

  open(user: ModelUser): Promise<OpenModel> {
    const opened = readLayout(this.store).then((layout) => {
      const folders = layout.drives.map(({ folder }) => folder);
      this.told.set(user, folders);
      return { layout, close: () => void this.told.delete(user) };
    });
    this.opening.add(opened);
    return opened.finally(() => this.opening.delete(opened));
  }

  /** Tells each user of the drives that have come, gone or moved. */
  update(): void {
    const { store } = this;
    for (const [user, told] of this.told) {
      for (const [index, drive] of store.manifest.drives.entries()) {
        const folder = store.isPresent(drive) ? store.folderOf(drive) : null;
        if (told[index] !== folder) user.onDrive(index, (told[index] = folder));
      }
    }
  }

  async revoke(reason: string): Promise<void> {
    await Promise.allSettled(this.opening);
    const users = [...this.told.keys()];
    this.told.clear();
    await Promise.all(users.map((user) => user.onRevoke(reason)));
  }
}
