import { completeChoices } from '../completion/choices';
import { responseBody } from '../completion/openai-response';
import type { ShapedRequest } from '../completion/shaped-reply';
import { completeAs } from '../completion/typed-answer';
import type { Holdup, BackgroundWork } from '../engine/generation';
import type { EngineService } from '../engine/service';
import type { GenerationStatus } from '../protocol/engine';
import { errorMessage } from '../protocol/messages';
import type { Activity, SystemService } from '../system/service';
import { InvalidInput } from '../text/validation';
import { extendOutput, rewriteOutput } from './exports/output-file';
import { engineJob, planned } from './forecast';
import { pacer } from './pace';
import { answered, invalidRequest, type Result } from './result';
import { answerKey } from './reuse';
import type { StoredJob } from './storage/jobs';
import type { BatchStore } from './storage/store';
import { tokenize, type JobModel } from './tokenize';

export interface Dependencies {
  store: BatchStore;
  engine: EngineService;
  system: SystemService;
  openModel: (name: string) => Promise<JobModel>;
  /** Says that the job's summary is out of date. */
  changed: (id: string) => void;
}

export interface RunOutcome {
  complete: boolean;
  /** What stopped the run, if it was no single request's fault. */
  fault?: string;
}

const HOLDUP_INTERVAL_MS = 500;

/** One stretch of work on a job, until it is complete, is stopped or meets a fault. */
export class JobRun {
  /** The requests that the engine is working on. */
  readonly started = new Set<number>();
  readonly outcome: Promise<RunOutcome>;
  ended = false;
  waitingFor: string | null = null;
  background: BackgroundWork | undefined;
  private readonly stopRequest = new AbortController();
  private readonly activity: Activity;
  private keepsStates = true;
  private fault: string | undefined;
  private left = Infinity;

  constructor(
    readonly job: StoredJob,
    private readonly dependencies: Dependencies,
    private readonly onProgress: () => void,
  ) {
    this.activity = dependencies.system.beginActivity(job.name);
    this.outcome = this.run()
      .catch((error: unknown) => this.fail(error))
      .then(() => {
        this.ended = true;
        this.activity.end();
        return { complete: this.left === 0, fault: this.fault };
      });
  }

  stop(states: 'save' | 'discard'): Promise<RunOutcome> {
    this.keepsStates = states === 'save';
    this.stopRequest.abort();
    return this.outcome;
  }

  private async run(): Promise<void> {
    const { job, dependencies } = this;
    const { signal } = this.stopRequest;
    await rewriteOutput(dependencies.store, job.id);
    const pending = dependencies.store.requests.pending(job);
    this.left = pending.length;
    if (pending.length === 0) return;
    const model = await dependencies.openModel(job.model);
    const plan = engineJob(job, dependencies.store.requests.backlog(job.id));
    plan.workload.requests = pending.length;
    const background = await planned(plan, (fitting) =>
      dependencies.engine.openBackground(fitting, job.id),
    );
    this.background = background;
    const watch = setInterval(() => this.noteHoldup(background.holdup()), HOLDUP_INTERVAL_MS);
    const halted = new Promise((resolve) => {
      if (signal.aborted) resolve(undefined);
      signal.addEventListener('abort', resolve);
    });
    const work = this.feed(background, model, pending);
    await Promise.race([work, halted]).finally(() => clearInterval(watch));
    await (this.left > 0 && this.keepsStates ? background.pause() : background.close());
    await work;
  }

  /** Keeps twice the planned width submitted, so that a request joins whenever one ends. */
  private async feed(
    background: BackgroundWork,
    model: JobModel,
    pending: number[],
  ): Promise<void> {
    const pace = pacer();
    const queue = pending.values();
    const worker = async (): Promise<void> => {
      for (const position of queue) {
        if (this.stopRequest.signal.aborted) return;
        await this.runRequest(background, model, position).catch((error: unknown) =>
          this.fail(error),
        );
        await pace();
      }
    };
    const workers = Math.min(pending.length, 2 * background.projection.width);
    await Promise.all(Array.from({ length: workers }, worker));
  }

  private async runRequest(
    background: BackgroundWork,
    model: JobModel,
    position: number,
  ): Promise<void> {
    const { job, dependencies } = this;
    const { answers, requests, results, throughput } = dependencies.store;
    const request = requests.get(job.id, position);
    const sampled = results.tokens(job.id, position);
    const { signal } = this.stopRequest;
    let stored = sampled.length;
    try {
      // A chat template may state the date, which must not change under a request that resumes.
      const prepared = await tokenize(model, request, { now: job.createdAt, signal });
      if (signal.aborted) return;
      const settings = { ...prepared, model: job.model };
      const first: ShapedRequest = {
        ...settings,
        sampled,
        onStatus: (status) => this.noteStatus(position, status),
        onUpdate: ({ ids }) => {
          if (ids.length === 0) return;
          results.addTokens(job.id, position, stored, ids);
          throughput.count(job.id, stored === 0 ? prepared.prompt.length : 0, ids.length);
          stored += ids.length;
          this.noteProgress();
        },
      };
      // Only the first choice's tokens are stored as they come. After a pause the others start again.
      const choices = await completeChoices(settings, (own, index) =>
        completeAs(job.answer, background.generate, model.text, {
          ...(index === 0 ? first : settings),
          ...own,
        }),
      );
      if (choices.some(({ finish }) => finish === 'aborted')) return this.noteAbort();
      const body = responseBody(job.model, prepared, ...choices);
      const { device, trunk } =
        choices[0].stats ?? (await dependencies.engine.numericsFor(job.limits));
      const result = { ...answered(body, ...choices), device, trunk };
      this.record(position, result);
      const conditions = { revision: model.info.revision, device, trunk, answer: job.answer };
      if (result.status === 200) answers.add(job.id, position, answerKey(conditions, request));
    } catch (error) {
      if (!(error instanceof InvalidInput)) throw error;
      this.record(position, invalidRequest(request.origin, error.message));
    } finally {
      this.started.delete(position);
    }
  }

  private record(position: number, result: Result): void {
    const { job, dependencies } = this;
    dependencies.store.results.record(job.id, position, result);
    this.left--;
    extendOutput(dependencies.store, job, position);
    this.activity.setProgress(1 - this.left / job.requests);
    this.noteProgress();
  }

  private noteStatus(position: number, { phase }: GenerationStatus): void {
    if (this.started.has(position) || (phase !== 'prompt' && phase !== 'decoding')) return;
    this.started.add(position);
    this.dependencies.changed(this.job.id);
  }

  private noteHoldup(holdup: Holdup | null): void {
    const cause = holdup?.kind === 'drive' ? `the drive ${holdup.folder}` : 'a chat to finish';
    const waitingFor = holdup && `Waiting for ${cause}`;
    if (waitingFor !== this.waitingFor) this.dependencies.changed(this.job.id);
    this.waitingFor = waitingFor;
  }

  private noteProgress(): void {
    this.onProgress();
    this.dependencies.changed(this.job.id);
  }

  private noteAbort(): void {
    if (!this.stopRequest.signal.aborted) this.fail(new Error('The engine stopped.'));
  }

  private fail(error: unknown): void {
    if (!this.stopRequest.signal.aborted) this.fault = errorMessage(error);
    this.stopRequest.abort();
  }
}
