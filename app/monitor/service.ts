import writeFileAtomic from 'write-file-atomic';
import type { EngineService } from '../engine/service';
import type { HostContext, Service } from '../base/context';
import type { ModelsService } from '../models/service';
import type { ModelInfo } from '../protocol/models';
import type { monitorCalls } from '../protocol/monitor';
import { toCsv } from './csv';
import { Recorder } from './recorder';

const IDLE_INTERVAL_MS = 1000;
/** Shorter than a chart's point, so that a step's tokens are counted in the right one. */
const BUSY_INTERVAL_MS = 250;

export type MonitorService = Service<typeof monitorCalls>;

export function startMonitor(
  context: HostContext,
  { models, engine }: { models: ModelsService; engine: EngineService },
): MonitorService {
  const recorder = new Recorder(engine.snapshot(), Date.now());
  let installed: ModelInfo[] | undefined;
  let lastLoaded: string | undefined;
  let timer = setTimeout(sample, BUSY_INTERVAL_MS).unref();
  const stopListening = context.on('models.changed', (list) => (installed = list));

  function sample(): void {
    const snapshot = engine.snapshot();
    installed ??= models.list();
    lastLoaded = snapshot.loaded?.model ?? lastLoaded;
    const watched =
      installed.find(({ name }) => name === lastLoaded) ??
      installed.find(({ status }) => status !== 'installing');
    recorder.record(snapshot, watched?.drives ?? [], Date.now());
    timer = setTimeout(sample, snapshot.running > 0 ? BUSY_INTERVAL_MS : IDLE_INTERVAL_MS).unref();
  }

  return {
    handlers: {
      'monitor.view': ({ range }) => recorder.view(range),
      'monitor.export': ({ range, path }) => writeFileAtomic(path, toCsv(recorder.view(range))),
    },
    stop() {
      clearTimeout(timer);
      stopListening();
      return Promise.resolve();
    },
  };
}
