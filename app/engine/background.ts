import { setTimeout as sleep } from 'node:timers/promises';
import type { JobProjection } from '../protocol/engine';
import type {
  Generation,
  GenerationRequest,
  Holdup,
  Job,
  BackgroundWork,
  Limits,
} from './generation';
import type { Priority, Run } from './run';
import type { Background, Scheduler } from './scheduler';
import type { Owner } from './states/owner';
import type { SavedStates } from './states/saved-states';
import type { Runner } from './steps/runner';

const PLAN_EVERY_MS = 5 * 60_000;
const SAVE_EVERY_MS = 2 * 3600_000;
/**
 * A step is put off while requests arrive at least this often, as a late one waits a whole step.
 */
const ARRIVAL_GAP_MS = 40;
/** A pause or a quit waits this long for an interactive step, which may take minutes. */
const PATIENCE_MS = 3000;

interface Dependencies {
  scheduler: Scheduler;
  states: SavedStates;
  /** Checks a request and makes its run. */
  start: (request: GenerationRequest, priority: Priority, owner: Owner) => Run;
  /** Plans the job anew, from what is known by now. */
  project: () => Promise<JobProjection>;
}

export class BackgroundJob implements BackgroundWork, Background {
  readonly model: string;
  readonly limits: Limits;
  width: number;
  private savedAt = Date.now();
  private plannedAt = Date.now();
  private arrivals = 0;
  private arrivalsAtLastStep = 0;
  private ending: Promise<void> | null = null;

  constructor(
    job: Job,
    private readonly owner: Owner,
    readonly projection: JobProjection,
    private readonly dependencies: Dependencies,
  ) {
    this.model = job.model;
    this.limits = job.limits ?? {};
    this.width = projection.width;
  }

  readonly generate = async (request: GenerationRequest): Promise<Generation> => {
    const { scheduler, start } = this.dependencies;
    const { model, limits, owner } = this;
    const run = start({ ...request, model, limits }, 'background', owner);
    if (this.ending) scheduler.abort(run);
    else scheduler.submit(run);
    this.arrivals++;
    return run.result;
  };

  holdup(): Holdup | null {
    const { scheduler } = this.dependencies;
    if (scheduler.interactive().length > 0) return { kind: 'interactive' };
    const folder = scheduler.runner?.model.awaitedDrive;
    return folder ? { kind: 'drive', folder } : null;
  }

  pause(): Promise<void> {
    return (this.ending ??= this.end(true));
  }

  async close(): Promise<void> {
    await (this.ending ??= this.end(false));
    this.dependencies.states.discard(this.owner);
  }

  async prepare(runner: Runner, signal: AbortSignal): Promise<void> {
    while (this.arrivals > this.arrivalsAtLastStep && this.runs().length < this.width) {
      this.arrivalsAtLastStep = this.arrivals;
      await sleep(ARRIVAL_GAP_MS);
    }
    if (runner.model.shape.drafter) await this.planAgain();
    if (Date.now() - this.savedAt < SAVE_EVERY_MS) return;
    await this.saveStates(runner, signal);
    if (!signal.aborted) this.savedAt = Date.now();
  }

  /** A drafter that does worse than was assumed leaves its rows' memory to more requests. */
  private async planAgain(): Promise<void> {
    if (Date.now() - this.plannedAt < PLAN_EVERY_MS) return;
    this.plannedAt = Date.now();
    // A budget that has become too small is for admission to refuse.
    this.width = (await this.dependencies.project().catch(() => this)).width;
  }

  private runs(): Run[] {
    return this.dependencies.scheduler.runs.filter(
      (run) => run.owner === this.owner && run.status !== 'ended',
    );
  }

  private async saveStates(runner: Runner, signal?: AbortSignal): Promise<void> {
    for (const run of this.runs()) if (!signal?.aborted) await runner.sequences.save(run);
  }

  private async end(saving: boolean): Promise<void> {
    const { scheduler } = this.dependencies;
    scheduler.background = null;
    scheduler.interruptBackground();
    const abortAll = (): void => this.runs().forEach((run) => scheduler.abort(run));
    if (this.runs().every((run) => !run.inMemory)) return abortAll();
    const impatience = setTimeout(() => scheduler.interrupt(), PATIENCE_MS);
    await scheduler.between(async () => {
      clearTimeout(impatience);
      if (saving && scheduler.runner) await this.saveStates(scheduler.runner);
      abortAll();
    });
  }
}
