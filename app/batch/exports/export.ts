import { statSync } from 'node:fs';
import writeFileAtomic from 'write-file-atomic';
import { listedLines, type Exported, type ExportFormat } from '../../protocol/batch';
import type { StoredJob } from '../storage/jobs';
import type { StoredRequest } from '../storage/requests';
import type { BatchStore } from '../storage/store';
import { clusterLine } from './cluster-line';
import { csvHeader, csvRow } from './csv';
import { reportHeader, reportSection } from './markdown';
import { outputLine } from './openai';

export interface ExportTarget {
  path: string;
  format: ExportFormat;
  clusterModel?: string;
  keepsCopy?: boolean;
}

interface Layout {
  header: string;
  includes: (request: StoredRequest) => boolean;
  /** Undefined for a request that the format cannot hold. */
  entry: (request: StoredRequest, isFirst: boolean) => string | undefined;
}

const finished = (request: StoredRequest): boolean => request.status !== null;

/** Programs expect a line or row for each request and no other, so the first holds `skipped`. */
function layoutOf(
  job: StoredJob,
  skipped: string[],
  { format, clusterModel }: ExportTarget,
): Layout {
  switch (format) {
    case 'jsonl':
      return {
        header: '',
        includes: finished,
        entry: (request, isFirst) => outputLine(job.id, request, isFirst ? skipped : []),
      };
    case 'csv':
      return {
        header: csvHeader(job.columns, skipped),
        includes: () => true,
        entry: (request, isFirst) => csvRow(request, skipped, isFirst),
      };
    case 'markdown':
      return { header: reportHeader(job, skipped), includes: finished, entry: reportSection };
    case 'cluster':
      return {
        header: '',
        includes: (request) => request.status !== 200 && request.problem === null,
        entry: (request) => clusterLine(job.id, request, clusterModel),
      };
  }
}

/** Replaces the file whole or not at all, in the input's order. */
export async function exportJob(
  store: BatchStore,
  job: StoredJob,
  target: ExportTarget,
): Promise<Exported> {
  const skipped = listedLines(store.readings.skipped(job.id));
  const { header, includes, entry } = layoutOf(job, skipped, target);
  const entries: Buffer[] = [];
  let leftOut = 0;
  for await (const request of store.requests.all(job)) {
    if (!includes(request)) continue;
    const text = entry(request, entries.length === 0);
    if (text === undefined) leftOut++;
    else entries.push(Buffer.from(text));
  }
  const { path, keepsCopy } = target;
  const write = (): Promise<void> =>
    replaceFile(path, Buffer.concat([Buffer.from(header), ...entries]));
  await (keepsCopy ? store.userFiles.replace(path, write, job.id) : write());
  return { requests: entries.length, leftOut };
}

async function replaceFile(path: string, content: Buffer): Promise<void> {
  // The new file is renamed into place, which must not happen to a device or a pipe.
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) {
    throw new Error(`Cannot write ${path}: it is not an ordinary file.`);
  }
  await writeFileAtomic(path, content).catch((cause: NodeJS.ErrnoException) => {
    const reason = cause.code === 'ENOENT' ? 'its folder does not exist' : cause.code;
    throw new Error(`Cannot write ${path}: ${reason}.`, { cause });
  });
}
