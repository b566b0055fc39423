import type { Result } from '../result';
import type { Statements } from '../../base/statements';

/** Results, and the tokens so far of the requests that have none yet. */
export class ResultStore {
  constructor(private readonly sql: Statements) {}

  /** A success is final, and only a success replaces a failure. Returns whether it was stored. */
  record(job: string, position: number, { status, body, device, trunk }: Result): boolean {
    return this.sql.transaction(() => {
      const key = [job, position];
      if (status === 200) {
        this.sql.run(
          'DELETE FROM batch_results WHERE job = ? AND position = ? AND status != 200',
          ...key,
        );
      }
      this.sql.run('DELETE FROM batch_tokens WHERE job = ? AND position = ?', ...key);
      const added = this.sql.run(
        'INSERT INTO batch_results VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING',
        ...key,
        status,
        body.usage?.completion_tokens ?? 0,
        device,
        JSON.stringify(body),
        trunk ?? null,
      );
      return added > 0;
    });
  }

  /** Leaves the failures that the check found, which would only come again. */
  forgetFailures(job: string): number {
    return this.sql.run(
      `DELETE FROM batch_results WHERE job = ?1 AND status != 200 AND position IN
         (SELECT position FROM batch_requests WHERE job = ?1 AND problem IS NULL)`,
      job,
    );
  }

  /** The most tokens at which a typed answer was cut off. */
  cutOffAt(job: string): number | null {
    return this.sql.all<{ tokens: number | null }>(
      `SELECT max(output_tokens) AS tokens FROM batch_results
       WHERE job = ? AND status = 422 AND body ->> '$.error.code' = 'cut_off'`,
      job,
    )[0]!.tokens;
  }

  /** Those among `positions`. */
  successes(job: string, positions: number[]): { position: number; response: string }[] {
    return this.sql.all(
      `SELECT position, body AS response FROM batch_results
       WHERE job = ? AND status = 200 AND position IN (SELECT value FROM json_each(?))`,
      job,
      JSON.stringify(positions),
    );
  }

  devices(job: string): NonNullable<Result['device']>[] {
    const rows = this.sql.all<{ device: NonNullable<Result['device']> }>(
      'SELECT DISTINCT device FROM batch_results WHERE job = ? AND device IS NOT NULL ORDER BY 1',
      job,
    );
    return rows.map(({ device }) => device);
  }

  addTokens(job: string, position: number, place: number, tokens: readonly number[]): void {
    this.sql.run(
      'INSERT INTO batch_tokens SELECT ?, ?, ? + key, value FROM json_each(?)',
      job,
      position,
      place,
      JSON.stringify(tokens),
    );
  }

  tokens(job: string, position: number): number[] {
    const rows = this.sql.all<{ token: number }>(
      'SELECT token FROM batch_tokens WHERE job = ? AND position = ? ORDER BY place',
      job,
      position,
    );
    return rows.map((row) => row.token);
  }
}
