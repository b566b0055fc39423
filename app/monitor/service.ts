import writeFileAtomic from 'write-file-atomic';
import type { EngineService } from '../engine/service';
import type { EngineSnapshot } from '../engine/snapshot';
import type { HostContext, Service } from '../base/context';
import type { ModelsService } from '../models/service';
import type { ModelInfo } from '../protocol/models';
import { errorMessage } from '../protocol/messages';
import type { monitorCalls } from '../protocol/monitor';
import { toCsv } from './csv';
import { Recorder } from './recorder';
import { loadHistory, saveHistory } from './saved-history';

const IDLE_INTERVAL_MS = 1000;
/** Shorter than a chart's point, so that a step's tokens are counted in the right one. */
const BUSY_INTERVAL_MS = 250;
/** The most that a crash loses. */
const SAVE_INTERVAL_MS = 60_000;

export type MonitorService = Service<typeof monitorCalls>;

export function startMonitor(
  context: HostContext,
  { models, engine }: { models: ModelsService; engine: EngineService },
): MonitorService {
  const startedAt = Date.now();
  const { history, model } = loadHistory(context.database, startedAt);
  const recorder = new Recorder(engine.snapshot(), startedAt, history);
  /** With no model loaded there is nothing worth a write. */
  let unsaved = false;
  const saver = setInterval(save, SAVE_INTERVAL_MS).unref();
  let installed: ModelInfo[] | undefined;
  let lastLoaded = model;
  let timer = setTimeout(sample, BUSY_INTERVAL_MS).unref();
  const stopListening = context.on('models.changed', (list) => (installed = list));

  function record(snapshot: EngineSnapshot): void {
    installed ??= models.list();
    lastLoaded = snapshot.loaded?.model ?? lastLoaded;
    const watched =
      installed.find(({ name }) => name === lastLoaded) ??
      installed.find(({ status }) => status !== 'installing');
    recorder.record(snapshot, watched?.drives ?? [], Date.now());
    if (snapshot.loaded) unsaved = true;
  }

  function sample(): void {
    const snapshot = engine.snapshot();
    record(snapshot);
    timer = setTimeout(sample, snapshot.running > 0 ? BUSY_INTERVAL_MS : IDLE_INTERVAL_MS).unref();
  }

  function save(): void {
    try {
      if (unsaved) saveHistory(context.database, history, lastLoaded!);
      unsaved = false;
    } catch (error) {
      context.log(`Could not save the Monitor's history: ${errorMessage(error)}`);
    }
  }

  return {
    handlers: {
      'monitor.view': ({ range }) => recorder.view(range),
      'monitor.export': ({ range, path }) => writeFileAtomic(path, toCsv(recorder.view(range))),
    },
    stop() {
      clearTimeout(timer);
      clearInterval(saver);
      const last = engine.snapshot();
      if (last.loaded) record(last);
      save();
      stopListening();
      return Promise.resolve();
    },
  };
}
