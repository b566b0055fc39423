import { dirname } from 'node:path';
import { isOutdated, outdatedFolders, storeFoldersIn } from '../store/discovery';
import { restoreMarkers } from '../store/markers';
import type { Store } from '../store/store';
import type { InstalledModel } from './installed-model';

function outOfStep(folders: string[], name: string): Error {
  return new Error(
    `${folders.join(', ')}: this part of ${name} does not match its other drives, as the model ` +
      'has been changed since it was copied or unplugged. Choose all the folders of one copy.',
  );
}

export async function requireInStep(found: Store): Promise<void> {
  const outdated = await outdatedFolders(found, found.manifest);
  if (outdated.length > 0) throw outOfStep(outdated, found.manifest.name);
}

/** Puts a known model on the folders that it was `found` in. Those it leaves stay as they are. */
export async function adoptInto(model: InstalledModel, found: Store): Promise<void> {
  const { store } = model;
  await Promise.allSettled([model.refresh()]);
  const isNewer = found.manifest.generation > store.manifest.generation;
  const [older, newer] = isNewer ? [store, found] : [found, store];

  if ((await outdatedFolders(older, newer.manifest)).length > 0) {
    const folders = found.presentDrives.map((drive) => found.locationOf(drive));
    if (!found.isWhole) throw outOfStep(folders, model.name);
    return model.relocate(() => {
      store.become(found);
      model.update({ damage: null, paused: true });
    });
  }
  const news = [...found.sightings].filter(([id, seen]) =>
    seen ? store.driveIn(seen.folder)?.id !== id : !store.drive(id),
  );
  if (news.length === 0) return;
  await model.relocate(() => news.forEach(([id, seen]) => store.sightings.set(id, seen)));
}

/** Rejects a folder that does not hold that very drive, saying what it holds instead. */
export async function locate(
  model: InstalledModel,
  driveId: string,
  chosen: string,
): Promise<void> {
  const { store, name } = model;
  const folders = (await storeFoldersIn([chosen])).map(dirname);
  await restoreMarkers(store, folders);
  const folder = folders.find((each) => store.markedIn(each));
  if (!folder) throw new Error(`${chosen} holds no part of ${name}.`);
  const drive = store.markedIn(folder)!;
  if (drive.id !== driveId) throw new Error(`${folder} is another of the drives of ${name}.`);
  if (await isOutdated(drive, folder, store.manifest)) throw outOfStep([folder], name);
  await model.relocate(() => store.see(drive, folder));
}
