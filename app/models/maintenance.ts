import type { Handlers } from '../protocol/contract';
import type { modelsCalls } from '../protocol/models';
import { arrangeMove, beginMove, newlyChosen } from '../store/move';
import { requireFit } from '../store/planner';
import { repairStore } from '../store/repair';
import { verifyStore } from '../store/verify';
import type { Library } from './library';
import type { Sources } from './sources';

type MaintenanceCall = `models.${'planMove' | 'move' | 'verify' | 'repair'}`;

export function maintenanceHandlers(
  library: Library,
  sources: Sources,
): Handlers<Pick<typeof modelsCalls, MaintenanceCall>> {
  return {
    'models.planMove': async ({ name, drives, copies }) => {
      const model = library.get(name);
      await model.refresh(newlyChosen(model.store, drives));
      model.requireInstalled();
      return (await arrangeMove(model.store, drives, copies)).plan;
    },

    'models.move': async ({ name, drives, copies }, { signal }) => {
      const model = library.get(name);
      await model.refresh(newlyChosen(model.store, drives));
      if (model.info.task?.state === 'waiting' && model.info.status === 'moving') {
        await model.stopTask('Another move has taken its place.');
      }
      await model.perform('move', { signal, report: () => {} }, async (work) => {
        const arrangement = await arrangeMove(model.store, drives, copies);
        requireFit(arrangement.plan);
        work.signal.throwIfAborted();
        await model.users.revoke(`${model.name} is being moved.`);
        await beginMove(model.store, arrangement);
      });
      model.resume();
      return model.info;
    },

    'models.verify': ({ name }, call) => {
      const model = library.get(name);
      return model.perform('verify', call, async (work) => {
        const damage = await verifyStore(model.store, work);
        model.update({ damage });
        return damage;
      });
    },

    'models.repair': ({ name, source }, call) => {
      const model = library.get(name);
      return model.perform('repair', call, async (work) => {
        const help = {
          openCheckpoint: sources.lazily(source ?? model.store.manifest.source, work.signal),
          beforeRewrite: () => model.users.revoke(`${model.name} is being repaired.`),
        };
        const report = await repairStore(model.store, help, work);
        model.update({ damage: null });
        model.store.requirePresent(model.store.activeDrives);
        return report;
      });
    },
  };
}
