import { stat } from 'node:fs/promises';
import { extname } from 'node:path';
import { Unreadable } from '../../documents/document';
import { conversionAdvice, formatOf } from '../../documents/formats';
import type { Inspection, JobSpec, SourceKind } from '../../protocol/batch';
import { readAudit } from '../audit/input';
import { delimitedGrids } from './delimited';
import { FOLDER_FIELDS, readFolder, readOneDocument } from './folder';
import type { Input, Reading, SourceOf } from './input';
import { LINE_FIELDS, readLines } from './lines';
import { readOpenAi } from './openai';
import { openWorkbook } from './sheets';
import { readTable } from './table';
import { guessColumns } from './table-header';
import { readInputFile } from './text-file';

type Inspected = Pick<SourceOf<'table'>, 'path' | 'encoding' | 'sheet'>;

const KINDS: Record<string, SourceKind> = {
  '.csv': 'table',
  '.tsv': 'table',
  '.tab': 'table',
  '.jsonl': 'openai',
  '.ndjson': 'openai',
  '.json': 'openai',
};

/** What a path holds, and the fields that a template over it can use. */
export async function inspectPath(inspected: Inspected): Promise<Inspection> {
  const { path, sheet } = inspected;
  const advice = conversionAdvice(path);
  if (advice) throw new Error(`${path}: ${advice}.`);
  if (await isFolder(path)) return { kind: 'folder', fields: FOLDER_FIELDS };
  const format = formatOf(path);
  if (format === 'pdf' || format === 'word') return { kind: 'document', fields: FOLDER_FIELDS };
  if (format === 'workbook') {
    const { names, offered } = await openWorkbook(path, sheet);
    return { kind: 'table', fields: guessColumns(offered.slice(0, 1)), sheets: names };
  }
  const kind = KINDS[extname(path).toLowerCase()] ?? 'lines';
  if (kind === 'table') return { kind, fields: await columnsOfText(inspected) };
  return { kind, fields: kind === 'lines' ? LINE_FIELDS : [] };
}

/** A table in another encoding can still be chosen, and then its encoding. */
async function columnsOfText({ path, encoding }: Inspected): Promise<string[]> {
  try {
    return guessColumns(delimitedGrids(path, await readInputFile(path, encoding)));
  } catch (error) {
    if ((error as Error).cause instanceof Unreadable) return [];
    throw error;
  }
}

export async function openSource(
  { source, output }: Pick<JobSpec, 'source' | 'output'>,
  reading: Reading,
): Promise<Input> {
  if ((await isFolder(source.path)) !== (source.kind === 'folder')) {
    throw new Error(`${source.path} is not a ${source.kind === 'folder' ? 'folder' : 'file'}.`);
  }
  switch (source.kind) {
    case 'folder':
      return (source.findings ? readAudit : readFolder)(source, output, reading);
    case 'document':
      return readOneDocument(source, reading);
    case 'table':
      return readTable(source, reading);
    case 'lines':
      return readLines(source);
    case 'openai':
      return readOpenAi(source, reading);
  }
}

async function isFolder(path: string): Promise<boolean> {
  const found = await stat(path).catch((cause: NodeJS.ErrnoException) => {
    throw cause.code === 'ENOENT' ? new Error(`${path} does not exist.`, { cause }) : cause;
  });
  return found.isDirectory();
}
