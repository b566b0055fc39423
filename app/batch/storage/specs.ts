import { jobSpec, type JobSpec } from '../../protocol/batch';
import type { Statements } from '../../base/statements';

/** What each job was made from, so that it can be run again. Version 0.1.0 did not keep it. */
export class SpecStore {
  constructor(private readonly sql: Statements) {}

  record(job: string, spec: JobSpec): void {
    this.sql.run('INSERT OR REPLACE INTO batch_specs VALUES (?, ?)', job, JSON.stringify(spec));
  }

  forget(job: string): void {
    this.sql.run('DELETE FROM batch_specs WHERE job = ?', job);
  }

  has(job: string): boolean {
    return this.sql.all('SELECT 1 FROM batch_specs WHERE job = ?', job).length > 0;
  }

  find(job: string): JobSpec | undefined {
    const [row] = this.sql.all<{ spec: string }>('SELECT spec FROM batch_specs WHERE job = ?', job);
    return row && jobSpec.parse(JSON.parse(row.spec));
  }
}
