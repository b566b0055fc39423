import { modelShape } from '../checkpoint/shape';
import type { HostContext, Service } from '../base/context';
import type { Handlers } from '../protocol/contract';
import type { ModelInfo, modelsCalls } from '../protocol/models';
import { arrangeInstall } from '../store/arrangement';
import { findTextFolder } from '../store/layout';
import type { SystemService } from '../system/service';
import { locate } from './adoption';
import { drafterHandlers } from './drafters';
import type { Dependencies } from './installed-model';
import { Library } from './library';
import { maintenanceHandlers } from './maintenance';
import type { ModelUser, OpenModel } from './model-users';
import { movingHandlers } from './moving';
import { Registry } from './registry';
import { Sources } from './sources';

const WATCH_DRIVES_MS = 1000;

export interface ModelsService extends Service<typeof modelsCalls> {
  list(): ModelInfo[];
  /** Throws if there is no such model, naming those there are. */
  get(name: string): ModelInfo;
  /** A folder with the checkpoint's config and tokenizer files, which have just been checked. */
  textFolder(name: string): Promise<string>;
  /** Rejects a model that is not fully installed, or that lacks a drive it has no copy of. */
  open(name: string, user: ModelUser): Promise<OpenModel>;
  /** A move halts between two layers for as long as this says that its model is in use. */
  yieldTo(isInUse: (name: string) => boolean): void;
}

async function refreshAll(library: Library): Promise<void> {
  // A drive that can't be read is reported when its model is used.
  await Promise.allSettled(library.models.map((model) => model.refresh()));
}

function handlersFor(library: Library, sources: Sources): Handlers<typeof modelsCalls> {
  return {
    ...maintenanceHandlers(library, sources),
    ...movingHandlers(library, sources),
    ...drafterHandlers((name) => library.get(name), sources),
    'models.list': async () => {
      await refreshAll(library);
      return library.models.map((model) => model.info);
    },
    'models.unreadable': () => library.unreadable,
    'models.get': async ({ name }) => {
      const model = library.get(name);
      await model.refresh();
      return model.info;
    },
    'models.inspect': async ({ source }, { signal }) => {
      const { info, checkpoint } = await sources.inspect(source, signal);
      const { expertBytes } = info.weights;
      return { ...info, shape: modelShape(checkpoint.config.architecture, { expertBytes }) };
    },
    'models.plan': async (request, { signal, report }) => {
      const inspection = await sources.recall(request.source, signal);
      report(inspection.info.warnings);
      const drafter = await sources.drafterFor(inspection, request.drafter, signal);
      const drives = await library.drivesOrHome(request.drives);
      return (await arrangeInstall(inspection, drives, request.copies, drafter)).plan;
    },
    'models.install': async (request, call) => (await library.install(request, call)).info,
    'models.wait': async ({ name }, call) => {
      const model = library.get(name);
      await model.wait(call);
      return model.info;
    },
    'models.pause': async ({ name }) => {
      const model = library.get(name);
      model.update({ paused: true });
      await model.stopTask('Paused.');
    },
    'models.capSpeed': ({ name, maxBytesPerSecond }) =>
      library.get(name).update({ maxBytesPerSecond }),
    'models.adopt': async ({ folders }) => (await library.adopt(folders)).map(({ info }) => info),
    'models.locate': ({ name, driveId, folder }) => locate(library.get(name), driveId, folder),
    'models.remove': ({ name }) => library.remove(name),
  };
}

export function startModels(
  { home, database, resumesWork, emit, log }: HostContext,
  { system }: { system: SystemService },
): ModelsService {
  const sources = new Sources(() => system.hubToken());
  const list = (): ModelInfo[] => library.models.map((model) => model.info);
  const announce = (): void => emit('models.changed', list());
  const tellOfDamage = (name: string, message: string): void =>
    emit('models.damage', { name, message });
  const registry = new Registry(database);
  const dependencies: Dependencies = {
    registry,
    sources,
    system,
    resumesWork,
    announce,
    tellOfDamage,
    log,
  };
  const library = new Library(home, dependencies);

  let watching: Promise<unknown> | undefined;
  const watch = (after: Promise<unknown>): void => {
    watching = after.finally(() => (watching = undefined));
  };
  const resumed = resumesWork ? library.models.filter(({ record }) => !record.paused) : [];
  watch(Promise.allSettled(resumed.map((model) => model.refresh().then(() => model.resume()))));
  const timer = setInterval(() => {
    if (!watching) watch(refreshAll(library));
    for (const model of library.models) model.mendIfDue();
  }, WATCH_DRIVES_MS);

  return {
    list,
    get: (name) => library.get(name).info,
    open: async (name, user) => library.get(name).open(user),
    yieldTo: (isInUse) => void (dependencies.isInUse = isInUse),
    async textFolder(name) {
      const model = library.get(name);
      await model.refresh();
      return findTextFolder(model.store);
    },
    handlers: handlersFor(library, sources),
    async stop() {
      clearInterval(timer);
      await watching;
      await library.stop();
    },
  };
}
