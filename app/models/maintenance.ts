import type { Handlers } from '../protocol/contract';
import type { modelsCalls } from '../protocol/models';
import { repairStore } from '../store/repair';
import { verifyStore } from '../store/verify';
import type { Library } from './library';
import type { Sources } from './sources';

type MaintenanceCall = `models.${'verify' | 'repair'}`;

export function maintenanceHandlers(
  library: Library,
  sources: Sources,
): Handlers<Pick<typeof modelsCalls, MaintenanceCall>> {
  return {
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
