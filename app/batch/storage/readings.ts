import type { Listing } from '../../protocol/batch';
import { emptyListing } from '../inputs/input';
import type { Statements } from '../../base/statements';

/** How each job's input was read. Version 0.1.0 kept no record of it. */
export class ReadingStore {
  constructor(private readonly sql: Statements) {}

  record(job: string, reading: { skipped: Listing; asFirstRelease?: boolean }): void {
    this.sql.run(
      'INSERT OR REPLACE INTO batch_readings VALUES (?, ?, ?)',
      job,
      Number(reading.asFirstRelease ?? false),
      JSON.stringify(reading.skipped),
    );
  }

  skipped(job: string): Listing {
    const query = 'SELECT skipped FROM batch_readings WHERE job = ?';
    const [row] = this.sql.all<{ skipped: string }>(query, job);
    return row ? (JSON.parse(row.skipped) as Listing) : emptyListing();
  }

  isAsFirstRelease(job: string): boolean {
    const query = 'SELECT 1 FROM batch_readings WHERE job = ? AND NOT as_first_release';
    return this.sql.all(query, job).length === 0;
  }
}
