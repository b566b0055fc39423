import { randomBytes } from 'node:crypto';
import type { AnswerForm } from '../../protocol/answer-form';
import type { JobSpec, Schedule } from '../../protocol/batch';
import type { Statements } from '../../base/statements';

/** A `hidden` job is being stored or deleted. One that a crash left so is deleted at the start. */
export type StoredState = 'hidden' | 'queued' | 'paused' | 'cancelled' | 'done';

export interface NewJob {
  name: string;
  model: string;
  schedule: Schedule;
  limits: JobSpec['limits'];
  columns: string[];
  answer: AnswerForm | null;
  output: string | null;
  /** The same for the same requests to the same model. */
  fingerprint: string;
  requests: number;
  sharedTokens: number;
}

export interface StoredJob extends NewJob {
  id: string;
  state: StoredState;
  /** Runs only its first few requests, until it is resumed. */
  trial: boolean;
  succeeded: number;
  failed: number;
  createdAt: number;
  finishedAt: number | null;
}

type JobRow = Omit<StoredJob, 'trial' | 'schedule' | 'limits' | 'columns' | 'answer'> & {
  answer: string;
  trial: number;
  schedule: string;
  limits: string;
  columns: string;
};

export class JobStore {
  constructor(private readonly sql: Statements) {}

  /** The job stays hidden until it is queued. */
  add(job: NewJob): string {
    const id = `batch_${randomBytes(6).toString('hex')}`;
    this.sql.run(
      `INSERT INTO batch_jobs (id, name, model, state, trial, schedule, limits, columns, answer,
         output, fingerprint, requests, shared_tokens, created_at, queued_at)
       VALUES (?, ?, ?, 'hidden', 0, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)`,
      id,
      job.name,
      job.model,
      JSON.stringify(job.schedule),
      JSON.stringify(job.limits),
      JSON.stringify(job.columns),
      JSON.stringify(job.answer),
      job.output,
      job.fingerprint,
      job.requests,
      job.sharedTokens,
      Date.now(),
    );
    return id;
  }

  find(id: string): StoredJob | undefined {
    return this.select(`id = ? AND state != 'hidden'`, id)[0];
  }

  get(id: string): StoredJob {
    const job = this.find(id);
    if (!job) throw new Error(`There is no job "${id}".`);
    return job;
  }

  list(): StoredJob[] {
    return this.select(`state != 'hidden' ORDER BY rowid DESC`);
  }

  /** Trials go first, as someone is waiting to see them. */
  queue(): StoredJob[] {
    return this.select(`state = 'queued' ORDER BY trial DESC, queued_at, rowid`);
  }

  writingTo(output: string): StoredJob[] {
    return this.select(`output = ? AND state != 'hidden'`, output);
  }

  /** Puts the job at the end of the queue, unless it has a place there. */
  enqueue(id: string, trial: boolean): void {
    this.sql.run(
      `UPDATE batch_jobs SET state = 'queued', trial = ?, finished_at = NULL,
         queued_at = iif(state = 'queued', queued_at, ?) WHERE id = ?`,
      Number(trial),
      Date.now(),
      id,
    );
  }

  setState(id: string, state: Exclude<StoredState, 'queued'>): void {
    const finishedAt = state === 'paused' ? null : Date.now();
    this.sql.run(
      'UPDATE batch_jobs SET state = ?, finished_at = ? WHERE id = ?',
      state,
      finishedAt,
      id,
    );
  }

  configure(id: string, job: Pick<NewJob, 'schedule' | 'limits' | 'output'>): void {
    this.sql.run(
      'UPDATE batch_jobs SET schedule = ?, limits = ?, output = ? WHERE id = ?',
      JSON.stringify(job.schedule),
      JSON.stringify(job.limits),
      job.output,
      id,
    );
  }

  rename(id: string, name: string): void {
    this.sql.run('UPDATE batch_jobs SET name = ? WHERE id = ?', name, id);
  }

  remove(id: string): void {
    this.sql.run('DELETE FROM batch_jobs WHERE id = ?', id);
  }

  removeHidden(): void {
    this.sql.run(`DELETE FROM batch_jobs WHERE state = 'hidden'`);
  }

  private select(clause: string, ...values: string[]): StoredJob[] {
    const rows = this.sql.all<JobRow>(
      `SELECT id, name, model, state, trial, schedule, limits, columns, answer, output, fingerprint,
         requests, shared_tokens AS sharedTokens, succeeded, failed, created_at AS createdAt,
         finished_at AS finishedAt
       FROM batch_jobs WHERE ${clause}`,
      ...values,
    );
    return rows.map((row) => ({
      ...row,
      trial: row.trial === 1,
      schedule: JSON.parse(row.schedule) as Schedule,
      limits: JSON.parse(row.limits) as NewJob['limits'],
      columns: JSON.parse(row.columns) as string[],
      answer: JSON.parse(row.answer) as NewJob['answer'],
    }));
  }
}
