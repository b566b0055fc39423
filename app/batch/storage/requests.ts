import { sumBy } from '../../base/numbers';
import { TRIAL_REQUESTS } from '../../protocol/batch';
import type { Trunk } from '../../protocol/gpu';
import { tokensToCome, type LengthGroup } from '../answer-lengths';
import { pacer } from '../pace';
import { invalidRequest, type Result } from '../result';
import type { StoredJob } from './jobs';
import type { ResultStore } from './results';
import type { Statements } from '../../base/statements';

export interface JobRequest {
  customId: string;
  origin: string;
  /** Why it cannot run, if the check found that out. */
  problem: string | null;
  url: string;
  /** JSON text, with the job's settings and the request's seed filled in. */
  body: string;
  cells: string[];
  /** For planning: an estimate in a large job. */
  promptTokens: number;
  maxTokens: number;
  /** In an audit, when its files last changed. */
  changedAt?: number;
}

export interface StoredRequest extends JobRequest {
  position: number;
  /** The result's, if there is one. */
  status: number | null;
  response: string | null;
  device: Result['device'];
  trunk: Trunk | null;
}

/** Sums over the requests that have no result. */
export interface Backlog {
  requests: number;
  promptTokens: number;
  /** Expected from the lengths of the answers so far. */
  outputTokens: number;
  startedPromptTokens: number;
  sampledTokens: number;
  lengths: LengthGroup[];
}

const CHUNK_ROWS = 100;
const JOINED = 'batch_requests LEFT JOIN batch_results USING (job, position)';

export class RequestStore {
  constructor(
    private readonly sql: Statements,
    private readonly results: ResultStore,
  ) {}

  async add(job: string, requests: JobRequest[], signal: AbortSignal): Promise<void> {
    const pace = pacer(signal);
    for (let start = 0; start < requests.length; start += CHUNK_ROWS) {
      const chunk = requests.slice(start, start + CHUNK_ROWS);
      this.sql.transaction(() => chunk.forEach((row, at) => this.insert(job, start + at, row)));
      await pace();
    }
  }

  async remove({ id, requests }: StoredJob): Promise<void> {
    const pace = pacer();
    for (let end = CHUNK_ROWS; end < requests + CHUNK_ROWS; end += CHUNK_ROWS) {
      this.sql.run('DELETE FROM batch_requests WHERE job = ? AND position < ?', id, end);
      await pace();
    }
  }

  get(job: string, position: number): StoredRequest {
    const [request] = this.range(job, position, 1);
    if (!request) throw new Error(`Job ${job} has no request ${position}.`);
    return request;
  }

  positionOf(job: string, customId: string): number | undefined {
    return this.sql.all<{ position: number }>(
      'SELECT position FROM batch_requests WHERE job = ? AND custom_id = ?',
      job,
      customId,
    )[0]?.position;
  }

  /** Every request in the input's order, without holding up other work. */
  async *all({ id, requests }: StoredJob, signal?: AbortSignal): AsyncGenerator<StoredRequest> {
    const pace = pacer(signal);
    for (let start = 0; start < requests; start += CHUNK_ROWS) {
      yield* this.range(id, start, CHUNK_ROWS);
      await pace();
    }
  }

  /** In the order to run them: those begun, then with a deadline the last changed and the shortest. */
  pending({ id, trial, schedule }: StoredJob): number[] {
    const rows = this.sql.all<{ position: number }>(
      `SELECT position FROM (
         SELECT position, status, changed_at, prompt_tokens + max_tokens AS size FROM ${JOINED}
         WHERE job = ?1 AND problem IS NULL
           AND position NOT IN (SELECT position FROM batch_answers WHERE job = ?1 AND reused)
         ORDER BY position LIMIT ?2)
       WHERE status IS NULL AND (NOT EXISTS (SELECT 1 FROM batch_retries WHERE job = ?1)
         OR position IN (SELECT position FROM batch_retries WHERE job = ?1))
       ORDER BY position NOT IN (SELECT position FROM batch_tokens WHERE job = ?1 AND place = 0),
         changed_at * ?3 DESC, size * ?3, position`,
      id,
      trial ? TRIAL_REQUESTS : -1,
      Number(schedule.deadline !== null),
    );
    return rows.map((row) => row.position);
  }

  /** For the requests that ran and failed. A limit that is higher already stays. */
  raiseLimit(job: string, maxTokens: number): void {
    this.sql.run(
      `UPDATE batch_requests SET max_tokens = ?2, body = json_set(body,
         iif(body ->> 'max_completion_tokens' IS NULL, '$.max_tokens', '$.max_completion_tokens'),
         CAST(?2 AS INTEGER))
       WHERE job = ?1 AND problem IS NULL
         AND coalesce(body ->> 'max_completion_tokens', body ->> 'max_tokens') < ?2
         AND position IN (SELECT position FROM batch_results WHERE job = ?1 AND status != 200)`,
      job,
      maxTokens,
    );
  }

  backlog(job: string): Backlog {
    const sums = this.sql.all<Omit<Backlog, 'outputTokens' | 'sampledTokens' | 'lengths'>>(
      `SELECT count(*) FILTER (WHERE status IS NULL) AS requests,
         total(prompt_tokens) FILTER (WHERE status IS NULL) AS promptTokens,
         (SELECT total(prompt_tokens) FROM batch_tokens JOIN batch_requests USING (job, position)
          WHERE job = ?1 AND place = 0) AS startedPromptTokens
       FROM ${JOINED} WHERE job = ?1`,
      job,
    )[0]!;
    const lengths = this.lengths(job);
    const open = lengths.filter(({ fate }) => fate === 'open');
    const sampledTokens = sumBy(open, ({ tokens, count }) => tokens * count);
    return { ...sums, lengths, sampledTokens, outputTokens: sampledTokens + tokensToCome(lengths) };
  }

  /** A cluster's answers are left out, as it has no cap on reasoning. */
  private lengths(job: string): LengthGroup[] {
    return this.sql.all<LengthGroup>(
      `SELECT max_tokens AS "limit", count(*) AS count,
         iif(status IS NULL, ifnull(sampled, 0), max(output_tokens, 1)) AS tokens,
         iif(status IS NULL, 'open', iif(output_tokens < max_tokens, 'ended', 'cut')) AS fate
       FROM ${JOINED} LEFT JOIN
         (SELECT position, count(*) AS sampled FROM batch_tokens WHERE job = ?1 GROUP BY position)
         USING (position)
       WHERE job = ?1 AND (status IS NULL OR device != 'cluster')
       GROUP BY max_tokens, tokens, fate`,
      job,
    );
  }

  private insert(job: string, position: number, request: JobRequest): void {
    this.sql.run(
      'INSERT INTO batch_requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
      job,
      position,
      request.promptTokens,
      request.maxTokens,
      request.customId,
      request.origin,
      request.problem,
      request.url,
      JSON.stringify(request.cells),
      request.body,
      request.changedAt ?? 0,
    );
    if (request.problem === null) return;
    this.results.record(job, position, invalidRequest(request.origin, request.problem));
  }

  private range(job: string, start: number, count: number): StoredRequest[] {
    const rows = this.sql.all<Omit<StoredRequest, 'cells'> & { cells: string }>(
      `SELECT position, custom_id AS customId, origin, problem, url, batch_requests.body, cells,
         prompt_tokens AS promptTokens, max_tokens AS maxTokens,
         status, batch_results.body AS response, device, trunk
       FROM ${JOINED} WHERE job = ? AND position BETWEEN ? AND ? ORDER BY position`,
      job,
      start,
      start + count - 1,
    );
    return rows.map((row) => ({ ...row, cells: JSON.parse(row.cells) as string[] }));
  }
}
