import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Mutex } from '../base/mutex';
import { errorMessage } from '../protocol/messages';
import type { Limits } from './generation';
import type { Loader } from './loader';
import type { Priority, Run } from './run';
import type { SavedStates } from './states/saved-states';
import type { Runner } from './steps/runner';
import type { Round } from './steps/round';

const MAX_INTERACTIVE_WIDTH = 64;

/** The scheduler's view of open background work. */
export interface Background {
  model: string;
  limits: Limits;
  width: number;
  /** Runs before each of its rounds. */
  prepare(runner: Runner, signal: AbortSignal): Promise<void>;
  pause(): Promise<void>;
}

interface Dependencies {
  loader: Loader;
  states: SavedStates;
  /** 0 is never. */
  idleUnloadMs: () => number;
  log: (line: string) => void;
}

/**
 * Decides who is in the next round and which model is loaded. Interactive requests go first, in
 * order of arrival, and background work gets the rounds that they leave.
 */
export class Scheduler {
  runs: Run[] = [];
  runner: Runner | null = null;
  loads = 0;
  background: Background | null = null;

  private readonly mutex = new Mutex();
  private roundQueued = false;
  private stopped = false;
  private current: { interrupt: AbortController; priority?: Priority } | null = null;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(private readonly dependencies: Dependencies) {}

  submit(run: Run): void {
    const { signal } = run.request;
    const abort = (): void => this.abort(run);
    const forget = (): void => signal?.removeEventListener('abort', abort);
    signal?.addEventListener('abort', abort);
    run.result.then(forget, forget);
    if (this.interactive().length > 0 || run.priority === 'background')
      run.report({ phase: 'queued' });
    this.runs.push(run);
    if (signal?.aborted || this.stopped) abort();
    else if (run.priority === 'interactive') this.interruptBackground();
    this.wake();
  }

  /** Settles the run's result at once. Its sequence is saved or freed when the step is over. */
  abort(run: Run): void {
    if (run.status === 'ended') return;
    run.end({ finish: 'aborted' });
    run.settle();
    this.runner?.stop(run);
    this.wake();
  }

  /** Ends the running step within a layer. Its work is lost, but no request is. */
  interrupt(): void {
    this.current?.interrupt.abort();
    this.runner?.stopAll();
  }

  interruptBackground(): void {
    if (this.current?.priority === 'background') this.interrupt();
  }

  /** Runs the task between two steps. */
  between<Result>(task: () => Promise<Result>): Promise<Result> {
    return this.mutex.run(task);
  }

  /** Requests that are under way are parked, and load the model again. */
  unload(): Promise<void> {
    this.interrupt();
    return this.between(() => this.dropRunner());
  }

  /** Lets the running step finish first. */
  unloadSoon({ onlyIfIdle }: { onlyIfIdle: boolean }): void {
    this.between(async () => {
      if (!onlyIfIdle || this.runs.length === 0) await this.dropRunner();
    }).catch((error: unknown) => this.report(error));
  }

  async stop(): Promise<void> {
    this.stopped = true;
    for (const run of this.runs) this.abort(run);
    await this.unload();
    await this.mutex.idle();
    clearTimeout(this.idleTimer);
  }

  interactive(): Run[] {
    return this.runs.filter((run) => run.priority === 'interactive' && run.status !== 'ended');
  }

  /** Queues a round, which also starts the wait for an idle unload afresh. */
  wake(): void {
    clearTimeout(this.idleTimer);
    if (this.roundQueued) return;
    this.roundQueued = true;
    this.between(() => this.runRound()).catch((error: unknown) => this.report(error));
  }

  private async runRound(): Promise<void> {
    // Requests that are made together start together.
    await setImmediate();
    this.roundQueued = false;
    const interrupt = new AbortController();
    const first = this.nextRound(interrupt.signal);
    this.current = { interrupt, priority: first?.priority };
    try {
      if (first) await this.serve(first);
      await this.retire();
    } catch (error) {
      await this.recover(first, error);
    }
    this.current = null;
    if (this.nextRound(interrupt.signal) || this.runs.some((run) => run.status === 'ended'))
      this.wake();
    else this.rest();
  }

  private async serve({ model, limits, signal, priority }: Round): Promise<void> {
    await this.retire();
    if (!this.runner?.model.is(model, limits.trunk)) {
      await this.dropRunner();
      this.runner = await this.dependencies.loader.load(model, limits, () => this.unload());
      this.loads++;
    }
    const { runner } = this;
    if (priority === 'background') await this.background?.prepare(runner, signal);
    // Requests may have come and gone in the meantime.
    const round = this.nextRound(signal);
    if (round && runner.model.is(round.model, round.limits.trunk) && !signal.aborted)
      await runner.advance(round);
  }

  private nextRound(signal: AbortSignal): Round | null {
    const live = this.runs.filter((run) => run.status !== 'ended');
    const roundOf = (runs: Run[], model: string, limits: Limits, width: number): Round => {
      const others = live.filter((run) => !runs.includes(run));
      return { priority: runs[0]!.priority, model, limits, width, runs, others, signal };
    };
    const interactive = this.interactive();
    if (interactive[0]) {
      const { model, limits = {} } = interactive[0].request;
      // Later requests wait behind one for another model, which would otherwise never run.
      const unlike = interactive.findIndex(
        ({ request }) =>
          request.model !== model || !isDeepStrictEqual(request.limits ?? {}, limits),
      );
      const runs = unlike < 0 ? interactive : interactive.slice(0, unlike);
      return roundOf(runs, model, limits, MAX_INTERACTIVE_WIDTH);
    }
    const { background } = this;
    if (!background || live.length === 0) return null;
    // Requests that started while the GPU was out of use stay on the CPU.
    const onCpu = live.some((run) => run.numerics.device === 'cpu');
    const limits: Limits = onCpu ? { ...background.limits, device: 'cpu' } : background.limits;
    return roundOf(live, background.model, limits, background.width);
  }

  private async retire(): Promise<void> {
    for (const run of this.runs.filter((run) => run.status === 'ended')) {
      if (run.owner === 'conversations') await this.runner?.sequences.save(run);
      else if (run.saved && !run.mayResume)
        this.dependencies.states.discard(run.owner, run.saved.key);
      await this.runner?.sequences.free(run);
      this.runs = this.runs.filter((other) => other !== run);
      run.settle();
    }
    await this.runner?.sequences.keepPrefixesOf(this.runs);
  }

  private async dropRunner(): Promise<void> {
    const { runner } = this;
    try {
      await this.retire();
      for (const run of this.runs) await runner?.sequences.park(run);
    } finally {
      this.runner = null;
      for (const run of this.runs) run.leaveMemory();
      await runner?.close();
    }
  }

  /** The model could not be loaded, or its engine is in doubt. */
  private async recover(round: Round | null, error: unknown): Promise<void> {
    this.report(error);
    for (const run of round?.runs ?? []) run.end({ error });
    await this.dropRunner().catch((error: unknown) => this.report(error));
    for (const run of this.runs) if (run.status === 'ended') run.settle();
    this.runs = this.runs.filter((run) => run.status !== 'ended');
  }

  private rest(): void {
    this.runner?.size.forgetPeak();
    const delay = this.dependencies.idleUnloadMs();
    if (delay === 0) return;
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => this.unloadSoon({ onlyIfIdle: true }), delay).unref();
  }

  private report(error: unknown): void {
    this.dependencies.log(`The engine could not go on: ${errorMessage(error)}`);
  }
}
