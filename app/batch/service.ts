import type { EngineService } from '../engine/service';
import type { HostContext, Service } from '../base/context';
import type { ModelsService } from '../models/service';
import type { batchCalls, JobPreview, JobSpec, JobSummary } from '../protocol/batch';
import type { CallContext } from '../protocol/contract';
import type { SystemService } from '../system/service';
import type { TextService } from '../text/service';
import { answerColumns } from './answer-columns';
import { auditReport } from './audit/report';
import { auditScope, withAuditForm } from './audit/spec';
import { Browser } from './browse';
import { checkJob, type ReadyJob } from './check';
import { Controls } from './controls';
import { exportJob } from './exports/export';
import { excerptOf } from './inputs/input';
import { inspectPath } from './inputs/source';
import { JobQueue } from './job-queue';
import type { Dependencies as JobDependencies } from './job-run';
import { previewJob } from './preview';
import { outcomeOf } from './result';
import { findReusable } from './reuse';
import type { StoredJob } from './storage/jobs';
import { openBatchStore } from './storage/store';

export interface BatchService extends Service<typeof batchCalls> {
  summaryOf(job: string): JobSummary | undefined;
  /** By position, of those that have succeeded. */
  answersAt(job: string, positions: number[]): Map<number, string>;
  /** For a job whose input was temporary, and which therefore can't be run again. */
  forgetInput(job: string): void;
}

interface Dependencies {
  system: SystemService;
  models: ModelsService;
  text: TextService;
  engine: EngineService;
}

/** A job changes with every token, far more often than anyone can read. */
const ANNOUNCE_MS = 200;

export function startBatch(
  context: HostContext,
  { system, models, text, engine }: Dependencies,
): BatchService {
  const store = openBatchStore(context);
  engine.keepJobStates(store.jobs.list().map(({ id }) => id));
  const announcements = new Map<string, NodeJS.Timeout>();
  const dependencies: JobDependencies = {
    store,
    engine,
    system,
    openModel: async (name) => ({ info: models.get(name), text: await text.forModel(name) }),
    changed(id) {
      if (!announcements.has(id)) announcements.set(id, setTimeout(announce, ANNOUNCE_MS, id));
    },
  };
  const queue = new JobQueue(context, dependencies);
  const controls = new Controls(dependencies, queue);
  const browser = new Browser(dependencies, queue);

  function summarize(job: StoredJob): JobSummary {
    const { id, name, model, schedule, requests, succeeded, failed, createdAt, finishedAt } = job;
    const typed = {
      isAudit: store.audits.scope(id) !== undefined,
      answerKind: job.answer?.kind ?? null,
      answerColumns: answerColumns(job.answer).map(({ name }) => name),
      cutOffAt: job.answer && failed > 0 ? store.results.cutOffAt(id) : null,
    };
    const stored = { id, name, model, schedule, requests, succeeded, failed };
    const reuse = { reused: store.answers.countReused(id), canRunAgain: store.specs.has(id) };
    return { ...stored, ...typed, ...reuse, createdAt, finishedAt, ...queue.statusOf(job) };
  }

  function announce(id: string): void {
    clearTimeout(announcements.get(id));
    announcements.delete(id);
    const job = store.jobs.find(id);
    if (job) context.emit('batch.changed', summarize(job));
  }

  async function check(given: JobSpec, signal: AbortSignal): Promise<ReadyJob> {
    const spec = withAuditForm(given);
    // A job keeps its device and trunk whatever becomes of the settings.
    const settings = system.settings();
    const { device = settings.device, trunk = settings.trunk } = spec.limits;
    const limits = { ...spec.limits, device, trunk };
    const begun = (spec.output ? store.jobs.writingTo(spec.output) : [])
      .filter(({ id }) => store.readings.isAsFirstRelease(id))
      .map(({ fingerprint }) => fingerprint);
    const model = await dependencies.openModel(spec.model);
    const checked = await checkJob({ ...spec, limits }, model, signal, begun);
    const { revision } = model.info;
    const conditions = {
      ...(await engine.numericsFor(limits)),
      revision,
      answer: checked.job.answer,
    };
    const reusable = spec.fresh
      ? []
      : await findReusable(store, conditions, checked.requests, signal);
    const audit = await auditScope(spec.source, checked.requests);
    return { ...checked, spec: { ...spec, limits }, reusable, audit };
  }

  /** A job with the same results file gives up its place, or hands it on. */
  async function preview(ready: ReadyJob): Promise<JobPreview> {
    const [rival] = ready.job.output === null ? [] : store.jobs.writingTo(ready.job.output);
    return previewJob(engine, ready, await queue.forecasts.takenBefore(rival?.id));
  }

  async function start(ready: ReadyJob, trial: boolean, signal: AbortSignal): Promise<JobSummary> {
    const id = await controls.create(ready, trial, signal);
    announce(id);
    return summarize(store.jobs.get(id));
  }

  /** The results file stays with the earlier job, and a deadline that has passed is dropped. */
  function specToRunAgain({ id, name, schedule }: StoredJob): JobSpec {
    const spec = store.specs.find(id);
    if (!spec) throw new Error(`The input of ${name} is not known. Make a new job instead.`);
    const deadline = (schedule.deadline ?? 0) > Date.now() ? schedule.deadline : null;
    return { ...spec, name, schedule: { ...schedule, deadline }, output: undefined, fresh: false };
  }

  function servedName(model: string): string | undefined {
    const source = models.list().find(({ name }) => name === model)?.source;
    return source?.kind === 'hub' ? source.repository : undefined;
  }

  return {
    summaryOf(id) {
      const job = store.jobs.find(id);
      return job && summarize(job);
    },
    answersAt: (job, positions) =>
      new Map(
        store.results.successes(job, positions).map((row) => [row.position, outcomeOf(row).answer]),
      ),
    forgetInput: (job) => store.specs.forget(job),
    handlers: {
      'batch.inspect': (input) => inspectPath(input),
      'batch.preview': async (spec, { signal }) => preview(await check(spec, signal)),
      'batch.create': async ({ trial, ...spec }, { signal, report }) => {
        const checked = await check(spec, signal);
        report(await preview(checked));
        return start(checked, trial, signal);
      },
      'batch.runAgain': async ({ job }, { signal }) =>
        start(await check(specToRunAgain(store.jobs.get(job)), signal), false, signal),
      'batch.list': () => store.jobs.list().map(summarize),
      'batch.follow': ({ job }, call) => follow(context, summarize(store.jobs.get(job)), call),
      'batch.pause': ({ job }) => controls.pause(job),
      'batch.resume': ({ job }) => controls.resume(job),
      'batch.cancel': ({ job }) => controls.cancel(job),
      'batch.retry': ({ job, maxTokens }) => controls.retry(job, maxTokens),
      'batch.reschedule': ({ job, schedule }) => controls.reschedule(job, schedule),
      'batch.rename': ({ job, name }) => controls.rename(job, name),
      'batch.delete': async ({ job }) => {
        await controls.delete(job);
        context.emit('batch.deleted', { job });
        context.scrub();
      },
      'batch.search': (query, { signal }) => browser.search(query, signal),
      'batch.rows': ({ job, positions }) => browser.rows(job, positions),
      'batch.detail': ({ job, position }) => browser.detail(job, position),
      'batch.findings': ({ job }) => auditReport(store, store.jobs.get(job)),
      'batch.dismiss': ({ job, finding, dismissed }) =>
        store.audits.dismiss(store.jobs.get(job).id, finding, dismissed),
      'batch.skipped': ({ job }) => excerptOf(store.readings.skipped(job)),
      'batch.devices': ({ job }) => store.results.devices(job),
      'batch.throughput': ({ job }) => store.throughput.series(job),
      'batch.export': ({ job: id, ...target }) => {
        const job = store.jobs.get(id);
        const clusterModel = target.clusterModel ?? servedName(job.model);
        return exportJob(store, job, { ...target, clusterModel });
      },
      'batch.import': ({ job, path }) => controls.importResults(job, path),
    },
    async stop() {
      await queue.stop();
      for (const timer of announcements.values()) clearTimeout(timer);
    },
  };
}

function follow(
  context: HostContext,
  start: JobSummary,
  { signal, report }: CallContext<JobSummary>,
): Promise<JobSummary> {
  const stops: (() => void)[] = [];
  return new Promise<JobSummary>((resolve, reject) => {
    let latest = start;
    const look = (job: JobSummary): void => {
      if (job.id !== start.id) return;
      latest = job;
      if (job.faulted || ['paused', 'cancelled', 'done'].includes(job.state)) resolve(job);
      else report(job);
    };
    stops.push(
      context.on('batch.changed', look),
      context.on('batch.deleted', ({ job }) => {
        if (job === start.id) reject(new Error(`The job ${start.name} was deleted.`));
      }),
    );
    signal.addEventListener('abort', () => resolve(latest));
    look(start);
  }).finally(() => stops.forEach((stop) => stop()));
}
