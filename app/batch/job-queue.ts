import type { HostContext } from '../base/context';
import { Mutex } from '../base/mutex';
import type { JobSummary } from '../protocol/batch';
import { errorMessage } from '../protocol/messages';
import type { Activity } from '../system/service';
import { rewriteOutput } from './exports/output-file';
import { JobRun, type Dependencies } from './job-run';
import { endNotice, faultNotice, retryNotice } from './notices';
import { QueueForecasts } from './queue-forecasts';
import { scheduleHold } from './schedule';
import type { StoredJob } from './storage/jobs';

const TICK_MS = 10_000;
const FAULT_RETRY_MS = 60_000;

/** Runs one job at a time: the first in the queue that its schedule allows. */
export class JobQueue {
  readonly forecasts: QueueForecasts;
  private run: JobRun | undefined;
  private readonly mutex = new Mutex();
  private stopped = false;
  private vigil: Activity | undefined;
  /** Jobs that this process was asked to run. A one-off command runs no others. */
  private readonly adopted = new Set<string>();
  private readonly faults = new Map<string, { message: string; retryAt: number }>();
  private readonly holds = new Map<string, string | null>();
  private readonly timer = setInterval(() => void this.review(), TICK_MS).unref();
  private readonly unsubscribe: (() => void)[];

  constructor(
    private readonly context: HostContext,
    private readonly dependencies: Dependencies,
  ) {
    this.forecasts = new QueueForecasts(dependencies, (id) =>
      this.run?.job.id === id ? this.run.background?.width : undefined,
    );
    this.unsubscribe = [
      context.on('system.power', () => void this.review()),
      context.on('system.sleep', () => void this.review()),
      context.on('models.changed', () => {
        for (const fault of this.faults.values()) fault.retryAt = 0;
      }),
    ];
    void this.review();
  }

  /** The user asked for the job, so an earlier fault no longer holds it back. */
  adopt(id: string): void {
    this.adopted.add(id);
    this.faults.delete(id);
  }

  /** Brings what runs in line with the stored jobs. */
  review(): Promise<void> {
    return this.mutex
      .run(() => this.reconcile())
      .catch((error: unknown) =>
        this.context.log(`Jobs could not be reviewed: ${errorMessage(error)}`),
      );
  }

  /** Makes a change while the job is not running, then lets it go on if it is still queued. */
  async whileStopped<Result>(id: string, change: () => Promise<Result> | Result): Promise<Result> {
    try {
      return await this.mutex.run(async () => {
        if (this.run?.job.id === id) await this.endRun();
        return change();
      });
    } finally {
      await this.review();
    }
  }

  statusOf(job: StoredJob): Pick<JobSummary, 'state' | 'reason' | 'faulted' | 'forecast'> {
    const idle = { reason: null, faulted: false, forecast: null };
    if (job.state === 'hidden') throw new Error(`There is no job "${job.id}".`);
    if (job.state === 'paused' && job.trial) {
      return { ...idle, state: 'paused', reason: 'Look over the first results, then resume' };
    }
    if (job.state !== 'queued') return { ...idle, state: job.state };
    const run = this.run?.job.id === job.id ? this.run : undefined;
    const fault = run?.started.size ? undefined : this.faults.get(job.id);
    if (fault) return { ...idle, state: 'waiting', reason: fault.message, faulted: true };
    const reason = run ? run.waitingFor : this.holdOf(job);
    const state = reason ? 'waiting' : run ? 'running' : 'queued';
    return { ...idle, state, reason, forecast: this.forecasts.of(job.id) };
  }

  runs(id: string, position: number): boolean {
    return this.run?.job.id === id && this.run.started.has(position);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearInterval(this.timer);
    for (const unsubscribe of this.unsubscribe) unsubscribe();
    await this.review();
    await this.forecasts.idle();
  }

  private async reconcile(): Promise<void> {
    if (this.run && (this.run.ended || this.run.job.id !== this.next()?.id)) await this.endRun();
    const next = this.next();
    if (next && !this.run) {
      this.run = new JobRun(next, this.dependencies, () => this.faults.delete(next.id));
      void this.run.outcome.then(() => this.review());
      this.dependencies.changed(next.id);
    }
    const queue = this.queued();
    this.noteHolds(queue);
    this.forecasts.follow(queue.filter((job) => this.isForeseeable(job)));
  }

  /** Nobody knows when a fault will be mended or the Mac plugged in. */
  private isForeseeable({ id, schedule }: StoredJob): boolean {
    return !this.faults.has(id) && !(schedule.mainsOnly && this.dependencies.system.onBattery());
  }

  private queued(): StoredJob[] {
    if (this.stopped) return [];
    const { resumesWork } = this.context;
    return this.dependencies.store.jobs
      .queue()
      .filter(({ id }) => resumesWork || this.adopted.has(id));
  }

  /** A job with a fault is tried again only when no other job can run. */
  private next(): StoredJob | undefined {
    const allowed = this.queued().filter((job) => !this.holdOf(job));
    return (
      allowed.find(({ id }) => !this.faults.has(id)) ??
      allowed.find(({ id }) => this.faults.get(id)!.retryAt <= Date.now())
    );
  }

  /** Someone is waiting to see a trial, so it does not keep to the hours. */
  private holdOf({ schedule, trial }: StoredJob): string | null {
    const hours = trial ? null : schedule.hours;
    return scheduleHold({ ...schedule, hours }, Date.now(), !this.dependencies.system.onBattery());
  }

  /** A Mac that fell asleep would never reach a job's hours, so on mains it is kept awake. */
  private noteHolds(queue: StoredJob[]): void {
    const { system, changed } = this.dependencies;
    for (const job of queue) {
      if (this.holds.get(job.id) !== this.holdOf(job)) changed(job.id);
      this.holds.set(job.id, this.holdOf(job));
    }
    if (!this.run && !system.onBattery() && queue.some((job) => this.holdOf(job))) {
      this.vigil ??= system.beginActivity('Waiting to start a job');
    } else {
      this.vigil?.end();
      this.vigil = undefined;
    }
  }

  private async endRun(): Promise<void> {
    const { store, changed } = this.dependencies;
    const run = this.run!;
    const { id } = run.job;
    const wanted = ['queued', 'paused'].includes(store.jobs.find(id)?.state ?? '');
    const outcome = await run.stop(wanted ? 'save' : 'discard');
    this.run = undefined;
    try {
      if (store.jobs.find(id)) await rewriteOutput(store, id);
      if (outcome.fault !== undefined) this.noteFault(run.job, outcome.fault);
      else if (outcome.complete && wanted) this.conclude(run.job);
    } catch (error) {
      this.noteFault(run.job, errorMessage(error));
    }
    changed(id);
  }

  private conclude({ id, trial }: StoredJob): void {
    const { store, system } = this.dependencies;
    const { requests, succeeded, failed } = store.jobs.get(id);
    const hasMore = succeeded + failed < requests;
    const earlierState = hasMore ? store.retries.returnsTo(id) : undefined;
    store.jobs.setState(id, earlierState ?? (trial && hasMore ? 'paused' : 'done'));
    store.retries.release(id);
    system.notify((earlierState ? retryNotice : endNotice)(store.jobs.get(id)));
  }

  private noteFault(job: StoredJob, message: string): void {
    if (!this.faults.has(job.id)) {
      this.context.log(`Job ${job.id} is held up: ${message}`);
      this.dependencies.system.notify(faultNotice(job, message));
    }
    this.faults.set(job.id, { message, retryAt: Date.now() + FAULT_RETRY_MS });
  }
}
