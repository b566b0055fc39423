import type { Statements } from '../../base/statements';

type StoppedState = 'paused' | 'cancelled';

/** The requests to which a stopped job is confined while it retries them. */
export class RetryStore {
  constructor(private readonly sql: Statements) {}

  confineToFailures(job: string, returnsTo: StoppedState): void {
    this.sql.run(
      `INSERT OR REPLACE INTO batch_retries
       SELECT job, position, ? FROM batch_results WHERE job = ? AND status != 200`,
      returnsTo,
      job,
    );
  }

  /** The job's state once they have run, if it is confined. */
  returnsTo(job: string): StoppedState | undefined {
    return this.sql.all<{ state: StoppedState }>(
      'SELECT returns_to AS state FROM batch_retries WHERE job = ? LIMIT 1',
      job,
    )[0]?.state;
  }

  release(job: string): void {
    this.sql.run('DELETE FROM batch_retries WHERE job = ?', job);
  }
}
