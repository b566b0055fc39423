import type { Schedule } from '../protocol/batch';
import type { CheckedJob, ReadyJob } from './check';
import { importResults } from './exports/cluster';
import { rewriteOutput } from './exports/output-file';
import type { Dependencies } from './job-run';
import type { JobQueue } from './job-queue';
import type { StoredJob } from './storage/jobs';
import type { BatchStore } from './storage/store';

/** What a user can do to jobs. Each resolves once it has taken effect. */
export class Controls {
  private readonly store: BatchStore;

  constructor(
    private readonly dependencies: Dependencies,
    private readonly queue: JobQueue,
  ) {
    this.store = dependencies.store;
  }

  /** Goes on with an earlier job instead, if it has the same requests and the same output file. */
  async create(checked: ReadyJob, trial: boolean, signal: AbortSignal): Promise<string> {
    const { jobs, specs, answers } = this.store;
    const { job, spec } = checked;
    const rivals = job.output === null ? [] : jobs.writingTo(job.output);
    // A fresh job's own command still continues it, until it is done.
    const mayContinue = ({ id, state }: StoredJob): boolean =>
      !spec.fresh || (state !== 'done' && specs.find(id)?.fresh === true);
    const earlier = rivals.find(
      (rival) => rival.fingerprint === job.fingerprint && mayContinue(rival),
    );
    const id = earlier?.id ?? (await this.add(checked, signal));
    for (const rival of rivals) if (rival !== earlier) await this.supersede(rival);
    await this.change(id, async () => {
      jobs.configure(id, job);
      specs.record(id, spec);
      if (checked.audit) this.store.audits.record(id, checked.audit);
      await answers.copyTo(id, job, checked.reusable);
      this.store.readings.record(id, checked);
      // The cause of a failure, such as too little memory, may be why it is run again.
      this.store.results.forgetFailures(id);
      this.store.retries.release(id);
      this.enqueue(id, trial);
    });
    return id;
  }

  pause(id: string): Promise<void> {
    return this.halt(id, 'paused', ['queued']);
  }

  async cancel(id: string): Promise<void> {
    await this.halt(id, 'cancelled', ['queued', 'paused']);
    this.dependencies.engine.discardJobStates(id);
  }

  async resume(id: string): Promise<void> {
    const { state, trial } = this.store.jobs.get(id);
    if (state === 'done') return;
    if (trial || this.store.retries.returnsTo(id)) {
      return this.change(id, () => {
        this.store.retries.release(id);
        this.enqueue(id, false);
      });
    }
    this.enqueue(id, false);
    await this.queue.review();
    this.dependencies.changed(id);
  }

  /** A job that was stopped runs only its failures, and is then stopped again. */
  retry(id: string, maxTokens?: number): Promise<void> {
    if (this.store.jobs.get(id).failed === 0) return Promise.resolve();
    return this.change(id, () => {
      const { jobs, retries } = this.store;
      const { state } = jobs.get(id);
      const stopped = state === 'paused' || state === 'cancelled' ? state : retries.returnsTo(id);
      if (stopped) retries.confineToFailures(id, stopped);
      if (maxTokens !== undefined) this.store.requests.raiseLimit(id, maxTokens);
      if (this.store.results.forgetFailures(id) === 0) {
        throw new Error('These requests are wrong in the input. Correct them and make a new job.');
      }
      this.enqueue(id, false);
    });
  }

  /** Only a new deadline needs a new plan; the queue looks at the rest by itself. */
  async reschedule(id: string, schedule: Schedule): Promise<void> {
    const job = this.store.jobs.get(id);
    const store = (): void => this.store.jobs.configure(id, { ...job, schedule });
    if (schedule.deadline !== job.schedule.deadline) return this.change(id, store);
    store();
    await this.queue.review();
    this.dependencies.changed(id);
  }

  rename(id: string, name: string): void {
    this.store.jobs.rename(this.store.jobs.get(id).id, name);
    this.dependencies.changed(id);
  }

  importResults(id: string, path: string): ReturnType<typeof importResults> {
    const { jobs } = this.store;
    jobs.get(id);
    return this.change(id, async () => {
      const counts = await importResults(this.store, id, path);
      const { state, requests, succeeded, failed } = jobs.get(id);
      if (state !== 'done' && succeeded + failed === requests) {
        jobs.setState(id, 'done');
        this.dependencies.engine.discardJobStates(id);
      }
      await rewriteOutput(this.store, id);
      return counts;
    });
  }

  async delete(id: string): Promise<void> {
    const { jobs, requests } = this.store;
    const job = jobs.get(id);
    jobs.setState(id, 'hidden');
    await this.queue.review();
    this.dependencies.engine.discardJobStates(id);
    this.store.userFiles.release(id);
    await requests.remove(job);
    jobs.remove(id);
  }

  private async add({ job, requests }: CheckedJob, signal: AbortSignal): Promise<string> {
    const id = this.store.jobs.add(job);
    try {
      await this.store.requests.add(id, requests, signal);
      return id;
    } catch (error) {
      this.store.jobs.remove(id);
      throw error;
    }
  }

  /** Its results stay in the app; only the file passes to the new job. */
  private async supersede(job: StoredJob): Promise<void> {
    await this.cancel(job.id);
    this.store.jobs.configure(job.id, { ...job, output: null });
  }

  private enqueue(id: string, trial: boolean): void {
    this.store.jobs.enqueue(id, trial);
    this.queue.adopt(id);
  }

  private async halt(id: string, to: 'paused' | 'cancelled', from: string[]): Promise<void> {
    if (!from.includes(this.store.jobs.get(id).state)) return;
    this.store.jobs.setState(id, to);
    this.dependencies.changed(id);
    await this.queue.review();
  }

  private async change<Result>(id: string, work: () => Promise<Result> | Result): Promise<Result> {
    const result = await this.queue.whileStopped(id, work);
    this.dependencies.changed(id);
    return result;
  }
}
