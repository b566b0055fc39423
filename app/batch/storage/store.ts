import type { HostContext } from '../../base/context';
import { migrate } from '../../base/database';
import type { UserFiles } from '../../base/user-files';
import { AnswerIndex } from './answers';
import { AuditStore } from './audits';
import { JobStore } from './jobs';
import { ReadingStore } from './readings';
import { RequestStore } from './requests';
import { ResultStore } from './results';
import { RetryStore } from './retries';
import { batchMigrations } from './schema';
import { SpecStore } from './specs';
import { Statements } from '../../base/statements';
import { ThroughputStore } from './throughput';

export interface BatchStore {
  answers: AnswerIndex;
  audits: AuditStore;
  jobs: JobStore;
  readings: ReadingStore;
  requests: RequestStore;
  results: ResultStore;
  retries: RetryStore;
  specs: SpecStore;
  throughput: ThroughputStore;
  userFiles: UserFiles;
}

export function openBatchStore({ database, userFiles }: HostContext): BatchStore {
  migrate(database, 'batch', batchMigrations);
  const sql = new Statements(database);
  const jobs = new JobStore(sql);
  const results = new ResultStore(sql);
  jobs.removeHidden();
  return {
    answers: new AnswerIndex(sql, results),
    audits: new AuditStore(sql),
    jobs,
    readings: new ReadingStore(sql),
    requests: new RequestStore(sql, results),
    results,
    retries: new RetryStore(sql),
    specs: new SpecStore(sql),
    throughput: new ThroughputStore(sql),
    userFiles,
  };
}
