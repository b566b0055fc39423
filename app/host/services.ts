import { startSystem } from '../system/service';
import { startModels } from '../models/service';
import { startDrives } from '../drives/service';
import { startText } from '../text/service';
import { startGpu } from '../gpu/service';
import { startEngine } from '../engine/service';
import { startMonitor } from '../monitor/service';
import { startEmbedding } from '../embedding/service';
import { startCollections } from '../collections/service';
import { startChat } from '../chat/service';
import { startBatch } from '../batch/service';
import { startStudy } from '../study/service';
import { startApi } from '../api/service';
import { benchHandlers } from '../bench/handlers';
import { generateHandlers } from '../completion/generate';
import { planningHandlers } from '../planning/handlers';
import type { AllCalls } from '../protocol';
import type { HostContext, Service } from '../base/context';

/** Starts every service, each after those it uses. */
export function startServices(context: HostContext): Service<AllCalls> {
  const system = startSystem(context);
  const models = startModels(context, { system });
  const drives = startDrives(context);
  const text = startText(context, { models });
  const gpu = startGpu(context, () => system.settings());
  const engine = startEngine(context, { system, models, text, gpu });
  const monitor = startMonitor(context, { models, engine });
  const embedding = startEmbedding(context, { system });
  const collections = startCollections(context, { system, embedding });
  const chat = startChat(context, { system, models, text, engine, collections });
  const batch = startBatch(context, { system, models, text, engine });
  const study = startStudy(context, { models, batch, collections });
  const api = startApi(context, { system, models, text, engine, batch, embedding });
  return {
    handlers: {
      ...system.handlers,
      ...models.handlers,
      ...drives.handlers,
      ...text.handlers,
      ...gpu.handlers,
      ...engine.handlers,
      ...generateHandlers({
        system,
        models,
        text,
        engine,
        collections,
        userFiles: context.userFiles,
      }),
      ...monitor.handlers,
      ...embedding.handlers,
      ...collections.handlers,
      ...study.handlers,
      ...chat.handlers,
      ...batch.handlers,
      ...api.handlers,
      ...planningHandlers({ system, models, engine }),
      ...benchHandlers({ system, models, text, engine }),
    },
    async stop() {
      const upper = [api, study, batch, chat, collections, embedding, monitor];
      for (const service of [...upper, engine, gpu, text, drives, models, system])
        await service.stop();
    },
  };
}
