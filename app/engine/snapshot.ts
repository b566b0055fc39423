import type { MemorySplit } from '../protocol/engine';
import type { Counters, DriveLocation } from '../addon';
import type { Scheduler } from './scheduler';
import type { Totals } from './totals';

export interface LoadedSnapshot {
  model: string;
  /** Changes with every load, when `counters` start again from zero. */
  load: number;
  /** In the order of `counters.drives`. */
  drives: DriveLocation[];
  counters: Counters;
  memory: MemorySplit;
}

/** Cheap enough to take several times a second. */
export interface EngineSnapshot {
  totals: Totals;
  running: number;
  waiting: number;
  loaded: LoadedSnapshot | null;
}

export function takeSnapshot({ runs, runner, loads }: Scheduler, totals: Totals): EngineSnapshot {
  const running = runner?.runningCount() ?? 0;
  const waiting = Math.max(0, runs.filter((run) => run.status !== 'ended').length - running);
  const loaded = runner?.split && {
    model: runner.model.info.name,
    load: loads,
    drives: runner.model.drives,
    counters: runner.model.engine.counters(),
    memory: runner.split,
  };
  return { totals: structuredClone(totals), running, waiting, loaded: loaded ?? null };
}
