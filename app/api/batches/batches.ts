import { z } from 'zod';
import type { BatchService } from '../../batch/service';
import { CHAT_URL, TEXT_URL } from '../../completion/openai-request';
import type { HostContext } from '../../base/context';
import { migrate } from '../../base/database';
import type { ModelsService } from '../../models/service';
import { batchCalls, type JobSummary } from '../../protocol/batch';
import { errorMessage } from '../../protocol/messages';
import { InvalidInput, parseWith } from '../../text/validation';
import { ApiError, notFound } from '../errors';
import { findModel } from '../models';
import type { Files } from './files';
import { modelOfInput } from './input';
import { ResultFiles, UNWATCHED } from './result-files';

const MAX_METADATA_KEYS = 16;
const MAX_NAME_LENGTH = 200;

const batchRequest = z.strictObject({
  input_file_id: z.string(),
  endpoint: z.enum([CHAT_URL, TEXT_URL]),
  /** Repeated to the client, and otherwise without effect: a job never expires. */
  completion_window: z.string().max(20).default('24h'),
  /** Likewise: results stay for as long as their job. */
  output_expires_after: z
    .object({ anchor: z.literal('created_at'), seconds: z.int().positive() })
    .nullish(),
  metadata: z
    .record(z.string().max(64), z.string().max(512))
    .refine(
      (given) => Object.keys(given).length <= MAX_METADATA_KEYS,
      `Expected at most ${MAX_METADATA_KEYS} keys`,
    )
    .nullable()
    .default(null),
});
type BatchRequest = z.output<typeof batchRequest>;

/** Stands in for the request of a job that the window or the command line made. */
const MADE_ELSEWHERE = batchRequest.parse({ input_file_id: '', endpoint: CHAT_URL });

const seconds = (time: number): number => Math.floor(time / 1000);

function progressOf({ state, reason, createdAt, finishedAt }: JobSummary): object {
  const at = seconds(finishedAt ?? createdAt);
  if (state === 'done') return { status: 'completed', completed_at: at };
  if (state === 'cancelled') return { status: 'cancelled', cancelled_at: at };
  // OpenAI has no status for a job that is held up, so a field of our own says why.
  return { status: 'in_progress', status_details: reason ?? state };
}

/** The app's jobs, as OpenAI's batches. */
export class Batches {
  private readonly jobs: BatchService['handlers'];
  private readonly models: ModelsService;
  private readonly results: ResultFiles;

  constructor(
    private readonly context: HostContext,
    { batch, models }: { batch: BatchService; models: ModelsService },
    private readonly files: Files,
  ) {
    this.jobs = batch.handlers;
    this.models = models;
    this.results = new ResultFiles(this.jobs, files);
    migrate(context.database, 'api_batches', [
      'CREATE TABLE api_batches (job TEXT PRIMARY KEY, request TEXT NOT NULL)',
      `CREATE TRIGGER api_batch_erased AFTER DELETE ON api_batches BEGIN
        INSERT OR IGNORE INTO scrub_due VALUES (1);
      END`,
    ]);
    this.forgetDeleted();
  }

  async list(): Promise<JobSummary[]> {
    return this.jobs['batch.list'](undefined, UNWATCHED);
  }

  async get(id: string): Promise<JobSummary> {
    const job = (await this.list()).find((listed) => listed.id === id);
    if (!job) throw notFound('batch', id);
    return job;
  }

  async create(body: unknown, signal: AbortSignal): Promise<JobSummary> {
    const request = parseWith(batchRequest, body);
    const { id, filename } = this.files.get(request.input_file_id, 'input_file_id');
    const path = this.files.pathOf(id);
    const model = await modelOfInput(path, request.endpoint).catch((error: unknown) => {
      throw new InvalidInput(errorMessage(error).split(path).join(filename), 'input_file_id');
    });
    const spec = batchCalls['batch.create'].input.parse({
      model: findModel(this.models, model).name,
      name: filename.trim().slice(0, MAX_NAME_LENGTH) || id,
      source: { kind: 'openai', path },
    });
    const job = await this.jobs['batch.create'](spec, { ...UNWATCHED, signal });
    this.context.database
      .prepare('INSERT INTO api_batches VALUES (?, ?)')
      .run(job.id, JSON.stringify(request));
    return job;
  }

  async cancel(id: string): Promise<JobSummary> {
    if ((await this.get(id)).state === 'done') {
      throw new ApiError(400, 'batch_completed', `The batch ${id} is complete already.`);
    }
    await this.jobs['batch.cancel']({ job: id }, UNWATCHED);
    return this.get(id);
  }

  /** A command starts no job unasked, but clients of a server expect their batches to go on. */
  async resumeOwn(): Promise<void> {
    for (const { id, state } of await this.list()) {
      if ((state === 'queued' || state === 'waiting') && this.requestOf(id)) {
        await this.jobs['batch.resume']({ job: id }, UNWATCHED);
      }
    }
  }

  /** Looks at all jobs, since a crash may have come between a job's deletion and this. */
  forgetDeleted(): void {
    this.context.database.exec(
      'DELETE FROM api_batches WHERE job NOT IN (SELECT id FROM batch_jobs)',
    );
    this.files.deleteResultsOfDeletedJobs();
  }

  async describe(job: JobSummary): Promise<object> {
    return {
      id: job.id,
      object: 'batch',
      model: job.model,
      ...(this.requestOf(job.id) ?? MADE_ELSEWHERE),
      created_at: seconds(job.createdAt),
      in_progress_at: seconds(job.createdAt),
      expires_at: null,
      errors: null,
      ...progressOf(job),
      request_counts: { total: job.requests, completed: job.succeeded, failed: job.failed },
      ...(await this.results.idsOf(job)),
    };
  }

  private requestOf(job: string): BatchRequest | undefined {
    const row = this.context.database
      .prepare('SELECT request FROM api_batches WHERE job = ?')
      .get(job) as { request: string } | undefined;
    return row && (JSON.parse(row.request) as BatchRequest);
  }
}
