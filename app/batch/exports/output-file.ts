import { formatOfPath, type ExportFormat } from '../../protocol/batch';
import type { StoredJob } from '../storage/jobs';
import type { BatchStore } from '../storage/store';
import { exportJob } from './export';
import { outputLine } from './openai';

function formatOf(store: BatchStore, id: string, output: string): ExportFormat {
  return formatOfPath(output, store.audits.scope(id) !== undefined);
}

/** The database is the record, so this also mends a file that a crash left short. */
export async function rewriteOutput(store: BatchStore, id: string): Promise<void> {
  const job = store.jobs.get(id);
  if (job.output === null) return;
  await exportJob(store, job, {
    path: job.output,
    format: formatOf(store, id, job.output),
    keepsCopy: true,
  });
}

/** JSONL grows as results come. The other formats are written when the job stops. */
export function extendOutput(store: BatchStore, { id, output }: StoredJob, position: number): void {
  if (output === null || formatOf(store, id, output) !== 'jsonl') return;
  store.userFiles.append(output, outputLine(id, store.requests.get(id, position)), id);
}
