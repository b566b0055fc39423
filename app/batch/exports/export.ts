import { statSync } from 'node:fs';
import writeFileAtomic from 'write-file-atomic';
import { TaskThread } from '../../base/task-thread';
import type { Cell } from '../../protocol/answer-form';
import { listedLines, type Exported, type ExportFormat } from '../../protocol/batch';
import { markdownReport } from '../audit/markdown';
import { auditReport } from '../audit/report';
import { sarifLog } from '../audit/sarif';
import type { StoredJob } from '../storage/jobs';
import type { StoredRequest } from '../storage/requests';
import type { BatchStore } from '../storage/store';
import { clusterLine } from './cluster-line';
import { csvHeader, csvLine } from './csv';
import { reportHeader, reportSection } from './markdown';
import { outputLine } from './openai';
import { tableOf, type Table } from './table';
import type * as xlsx from './xlsx.worker';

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

interface Written extends Exported {
  content: Buffer;
}

const workbooks = new TaskThread<typeof xlsx>('xlsx');

const finished = (request: StoredRequest): boolean => request.status !== null;

/** Programs expect a line or row for each request and no other, so the first holds `skipped`. */
function layoutOf(
  job: StoredJob,
  skipped: string[],
  { format, clusterModel }: ExportTarget & { format: Exclude<ExportFormat, 'xlsx' | 'sarif'> },
): Layout {
  switch (format) {
    case 'jsonl':
      return {
        header: '',
        includes: finished,
        entry: (request, isFirst) => outputLine(job.id, request, isFirst ? skipped : []),
      };
    case 'csv': {
      const table = tableOf(job, skipped);
      return {
        header: csvHeader(table),
        includes: () => true,
        entry: (request, isFirst) => csvLine(table.row(request, isFirst)),
      };
    }
    case 'markdown':
      return {
        header: reportHeader(job, skipped),
        includes: finished,
        entry: (request) => reportSection(request, job.answer),
      };
    case 'cluster':
      return {
        header: '',
        includes: (request) => request.status !== 200 && request.problem === null,
        entry: (request) => clusterLine(job.id, request, clusterModel, job.answer),
      };
  }
}

/** Replaces the file whole or not at all, in the input's order. */
export async function exportJob(
  store: BatchStore,
  job: StoredJob,
  target: ExportTarget,
): Promise<Exported> {
  const { path, keepsCopy } = target;
  const { content, ...counts } = await render(store, job, target);
  const write = (): Promise<void> => replaceFile(path, content);
  await (keepsCopy ? store.userFiles.replace(path, write, job.id) : write());
  return counts;
}

async function render(store: BatchStore, job: StoredJob, target: ExportTarget): Promise<Written> {
  const { format } = target;
  const skipped = listedLines(store.readings.skipped(job.id));
  if (store.audits.scope(job.id) && (format === 'sarif' || format === 'markdown')) {
    const write = format === 'sarif' ? sarifLog : markdownReport;
    const content = Buffer.from(write(job, await auditReport(store, job), skipped));
    return { content, requests: job.succeeded + job.failed, leftOut: 0 };
  }
  if (format === 'sarif')
    throw new Error('Only a code audit (--preset findings) can be written as SARIF.');
  const requests = store.requests.all(job);
  return format === 'xlsx'
    ? asWorkbook(requests, tableOf(job, skipped))
    : asText(requests, layoutOf(job, skipped, { ...target, format }));
}

async function asText(
  requests: AsyncIterable<StoredRequest>,
  { header, includes, entry }: Layout,
): Promise<Written> {
  const entries: Buffer[] = [];
  let leftOut = 0;
  for await (const request of requests) {
    if (!includes(request)) continue;
    const text = entry(request, entries.length === 0);
    if (text === undefined) leftOut++;
    else entries.push(Buffer.from(text));
  }
  return {
    content: Buffer.concat([Buffer.from(header), ...entries]),
    requests: entries.length,
    leftOut,
  };
}

async function asWorkbook(
  requests: AsyncIterable<StoredRequest>,
  { columns, row }: Table,
): Promise<Written> {
  const rows: Cell[][] = [];
  for await (const request of requests) rows.push(row(request, rows.length === 0));
  const content = Buffer.from(await workbooks.run('workbook', { columns, rows }));
  return { content, requests: rows.length, leftOut: 0 };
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
