import type { Handlers } from '../protocol/contract';
import type { modelsCalls } from '../protocol/models';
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
      return model.perform('verify', call, (work) => model.damage.verify(work));
    },

    'models.repair': ({ name, source }, call) => {
      const model = library.get(name);
      const { store } = model;
      const repair = model.damage.repairer(({ signal }) =>
        sources.byLayer(store, sources.lazily(source ?? store.manifest.source, signal), signal),
      );
      return model.perform('repair', call, repair);
    },
  };
}
