import { isDeepStrictEqual } from 'node:util';
import { requireTakesDrafter } from '../checkpoint/drafter';
import type { Handlers } from '../protocol/contract';
import type { ModelSource, modelsCalls } from '../protocol/models';
import { beginDrafter, cancelDrafter, removeDrafter } from '../store/drafter';
import { readArchitecture } from '../store/layout';
import type { InstalledModel } from './installed-model';
import type { Sources } from './sources';

type DrafterCall = `models.${'installDrafter' | 'cancelDrafter' | 'removeDrafter'}`;

/** Sets the work going, unless the model has this drafter already. */
export async function addDrafter(
  model: InstalledModel,
  sources: Sources,
  source: ModelSource,
  signal: AbortSignal,
  maxBytesPerSecond?: number,
): Promise<void> {
  const { name, store } = model;
  requireTakesDrafter(name, store.manifest.model);
  await model.refresh();
  const target = { name, architecture: await readArchitecture(store) };
  const drafter = await sources.openDrafter(source, signal, target);
  const wanted = store.manifest.addingDrafter ?? store.manifest.drafter;
  const isNew = !isDeepStrictEqual(wanted?.source, drafter.source.origin);
  if (!isNew && !store.manifest.addingDrafter) return;
  await model.redirect(signal, async () => {
    if (isNew) await beginDrafter(store, drafter);
    if (maxBytesPerSecond !== undefined) model.update({ maxBytesPerSecond });
  });
}

/** The calls that give a model its own drafter, or take it away. */
export function drafterHandlers(
  find: (name: string) => InstalledModel,
  sources: Sources,
): Handlers<Pick<typeof modelsCalls, DrafterCall>> {
  return {
    'models.installDrafter': async ({ name, source, maxBytesPerSecond }, { signal }) => {
      const model = find(name);
      await addDrafter(model, sources, source, signal, maxBytesPerSecond);
      return model.info;
    },

    'models.cancelDrafter': async ({ name }, { signal }) => {
      const model = find(name);
      if (!model.store.manifest.addingDrafter) {
        throw new Error(`No drafter is being added to ${model.name}.`);
      }
      await model.redirect(signal, () => cancelDrafter(model.store));
    },

    'models.removeDrafter': async ({ name }, { signal }) => {
      const model = find(name);
      const { drafter, addingDrafter } = model.store.manifest;
      if (!drafter && !addingDrafter) throw new Error(`${model.name} has no drafter.`);
      await model.redirect(signal, async () => {
        await removeDrafter(model.store);
        if (drafter) model.damage.afterMove();
      });
    },
  };
}
