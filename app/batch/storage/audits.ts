import type { AuditScope } from '../../protocol/audit';
import type { Statements } from '../../base/statements';

interface EarlierAudit {
  job: string;
  commit: string | null;
  createdAt: number;
}

const EARLIER = `FROM batch_audits JOIN batch_jobs ON id = job
  WHERE folder = (SELECT folder FROM batch_audits WHERE job = ?1) AND state != 'hidden'
    AND batch_jobs.rowid < (SELECT rowid FROM batch_jobs WHERE id = ?1)`;
const LATEST = 'ORDER BY batch_jobs.rowid DESC LIMIT 1';

/** What each audit looked at, and the ids of the findings that were dismissed. */
export class AuditStore {
  constructor(private readonly sql: Statements) {}

  /** A new audit inherits the dismissals of the folder's last one. */
  record(job: string, { folder, commit, uncommitted, since }: AuditScope): void {
    const isNew = !this.scope(job);
    const values = [job, folder, commit, Number(uncommitted), since];
    this.sql.run('INSERT OR REPLACE INTO batch_audits VALUES (?, ?, ?, ?, ?)', ...values);
    if (!isNew) return;
    this.sql.run(
      `INSERT INTO batch_dismissals SELECT ?1, finding FROM batch_dismissals
       WHERE job = (SELECT job ${EARLIER} ${LATEST})`,
      job,
    );
  }

  scope(job: string): AuditScope | undefined {
    const [row] = this.sql.all<Omit<AuditScope, 'uncommitted'> & { uncommitted: number }>(
      'SELECT folder, head AS "commit", uncommitted, since FROM batch_audits WHERE job = ?',
      job,
    );
    return row && { ...row, uncommitted: row.uncommitted === 1 };
  }

  /** The last audit of the folder before this one that finished, and was not of changes only. */
  earlier(job: string): EarlierAudit | undefined {
    return this.sql.all<EarlierAudit>(
      `SELECT job, head AS "commit", created_at AS createdAt ${EARLIER}
         AND state = 'done' AND succeeded > 0 AND since IS NULL ${LATEST}`,
      job,
    )[0];
  }

  dismissed(job: string): Set<string> {
    const query = 'SELECT finding FROM batch_dismissals WHERE job = ?';
    return new Set(this.sql.all<{ finding: string }>(query, job).map(({ finding }) => finding));
  }

  dismiss(job: string, finding: string, dismissed: boolean): void {
    const query = dismissed
      ? 'INSERT OR IGNORE INTO batch_dismissals VALUES (?, ?)'
      : 'DELETE FROM batch_dismissals WHERE job = ? AND finding = ?';
    this.sql.run(query, job, finding);
  }
}
