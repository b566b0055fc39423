import type { Inspection } from '../checkpoint/inspection';
import type { Handlers } from '../protocol/contract';
import type { modelsCalls } from '../protocol/models';
import { installAgain } from '../store/install';
import { beginMove, cancelMove } from '../store/move-goal';
import { arrangeMove, newlyChosen } from '../store/move-plan';
import { changeSource } from '../store/other-source';
import { requireFit } from '../store/planner';
import { beginRewrite, endRewrite } from '../store/rewrite';
import { addDrafter } from './drafters';
import type { Library } from './library';
import type { Sources } from './sources';

type MovingCall =
  `models.${'planMove' | 'move' | 'cancelMove' | 'rewrite' | 'cancelRewrite' | 'resume'}`;

/** The calls that set, change or take back a model's pending work. */
export function movingHandlers(
  library: Library,
  sources: Sources,
): Handlers<Pick<typeof modelsCalls, MovingCall>> {
  return {
    'models.planMove': async (request, { signal }) => {
      const model = library.get(request.name);
      const { store } = model;
      await model.refresh(newlyChosen(store, request.drives));
      const inspect = (): Promise<Inspection> => sources.recall(store.manifest.source, signal);
      return (await arrangeMove(store, request, inspect)).plan;
    },

    'models.move': async (request, { signal }) => {
      const { name, drives, giveUp = [], maxBytesPerSecond } = request;
      const model = library.get(name);
      const { store } = model;
      await model.redirect(signal, async (work) => {
        await model.refresh(newlyChosen(store, drives));
        const inspect = (): Promise<Inspection> =>
          sources.recall(store.manifest.source, work.signal);
        const arrangement = await arrangeMove(store, request, inspect);
        requireFit(arrangement.plan);
        work.signal.throwIfAborted();
        if (store.presentDrives.length > 0) await beginMove(store, arrangement, giveUp);
        else await installAgain(store, await inspect(), arrangement, work.signal);
        if (maxBytesPerSecond !== undefined) model.update({ maxBytesPerSecond });
      });
      return model.info;
    },

    'models.cancelMove': async ({ name }, { signal }) => {
      const model = library.get(name);
      await model.redirect(signal, () => cancelMove(model.store));
    },

    'models.rewrite': async ({ name, maxBytesPerSecond }, { signal }) => {
      const model = library.get(name);
      model.requireInstalled();
      const { layersToRewrite, task } = model.info;
      if (layersToRewrite === 0 && task?.kind !== 'rewrite') return model.info;
      await model.redirect(signal, async () => {
        await beginRewrite(model.store);
        if (maxBytesPerSecond !== undefined) model.update({ maxBytesPerSecond });
      });
      return model.info;
    },

    'models.cancelRewrite': async ({ name }, { signal }) => {
      const model = library.get(name);
      if (!model.store.manifest.rewriting) throw new Error(`${model.name} is not being rewritten.`);
      await model.redirect(signal, () => endRewrite(model.store));
    },

    'models.resume': async ({ name, source }, { signal }) => {
      const model = library.get(name);
      await model.refresh();
      await model.stopMending();
      if (!source) return model.resume();
      if (model.info.task?.kind === 'drafter') {
        await addDrafter(model, sources, source, signal);
        return;
      }
      const open = sources.lazily(source, signal);
      const checkpoint = await open();
      await model.redirect(
        signal,
        (work) => changeSource(model.store, checkpoint, work.signal),
        open,
      );
    },
  };
}
