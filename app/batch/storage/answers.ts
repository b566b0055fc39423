import { pacer } from '../pace';
import type { Result } from '../result';
import type { NewJob } from './jobs';
import type { ResultStore } from './results';
import type { Statements } from '../../base/statements';

/** A request, and the key of the answer that it can take. */
export interface Reuse {
  position: number;
  key: string;
}

const CHUNK_ROWS = 100;

/** Finds answers by what decided them. They stay in their jobs' results, and go with those. */
export class AnswerIndex {
  constructor(
    private readonly sql: Statements,
    private readonly results: ResultStore,
  ) {}

  /** For a request that has just succeeded. */
  add(job: string, position: number, key: string, reused = false): void {
    const query = 'INSERT OR REPLACE INTO batch_answers VALUES (?, ?, ?, ?)';
    this.sql.run(query, job, position, key, Number(reused));
  }

  has(key: string): boolean {
    return this.sql.all('SELECT 1 FROM batch_answers WHERE key = ? LIMIT 1', key).length > 0;
  }

  /** Gives the job its own copy of each answer that is still there. */
  async copyTo(job: string, { model }: NewJob, reusable: Reuse[]): Promise<void> {
    const pace = pacer();
    for (let start = 0; start < reusable.length; start += CHUNK_ROWS) {
      const chunk = reusable.slice(start, start + CHUNK_ROWS);
      this.sql.transaction(() => chunk.forEach((reuse) => this.copy(job, model, reuse)));
      await pace();
    }
  }

  countReused(job: string): number {
    const query = 'SELECT count(*) AS count FROM batch_answers WHERE job = ? AND reused';
    return this.sql.all<{ count: number }>(query, job)[0]!.count;
  }

  private copy(job: string, model: string, { position, key }: Reuse): void {
    const [found] = this.sql.all<Omit<Result, 'body'> & { body: string }>(
      `SELECT status, device, trunk, json_set(body, '$.model', ?) AS body
       FROM batch_answers JOIN batch_results USING (job, position)
       WHERE key = ? ORDER BY batch_answers.rowid DESC LIMIT 1`,
      model,
      key,
    );
    if (!found) return;
    const result = { ...found, body: JSON.parse(found.body) as Result['body'] };
    if (this.results.record(job, position, result)) this.add(job, position, key, true);
  }
}
