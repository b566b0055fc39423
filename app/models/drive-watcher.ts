import { Mutex } from '../base/mutex';
import { listMountPoints } from '../drives/mounts';
import { acceptDrives, locateDrives, underMountPoints } from '../store/discovery';
import { restoreMarkers } from '../store/markers';
import type { Store } from '../store/store';

/** Keeps track of where one store's drives are. */
export class DriveWatcher {
  /** Where the present drives were when `onChange` last succeeded. */
  private whereabouts: string | undefined;
  private readonly looking = new Mutex();

  /** `onChange` runs after the first look, and whenever a drive has come, gone or moved. */
  constructor(
    private readonly store: Store,
    private readonly onChange: () => Promise<void>,
  ) {}

  /** Resolves once no look is under way. */
  get idle(): Promise<void> {
    return this.looking.idle();
  }

  /** Looks for missing drives in `chosen`, in each other's folders and on every mounted volume. */
  look(chosen: string[]): Promise<void> {
    return this.looking.run(() => this.find(chosen));
  }

  private async find(chosen: string[]): Promise<void> {
    const { store } = this;
    const lost = store.manifest.drives.filter(
      (drive) => store.sightings.get(drive.id) !== null && !store.isPresent(drive),
    );
    if (lost.length > 0) {
      await restoreMarkers(store, [...lost.map((drive) => store.locationOf(drive)), ...chosen]);
    }
    await acceptDrives(store, chosen);
    const known = store.manifest.drives.map((drive) => store.locationOf(drive));
    const mountPoints = store.presentDrives.length < known.length ? await listMountPoints() : [];
    const remounted = known.flatMap((folder) => underMountPoints(folder, mountPoints));
    locateDrives(store, [...known, ...remounted]);
    const whereabouts = JSON.stringify(
      store.presentDrives.map(({ id }) => [id, store.sightings.get(id)]),
    );
    if (whereabouts === this.whereabouts) return;
    await this.onChange();
    this.whereabouts = whereabouts;
  }
}
