import { Readable } from 'node:stream';
import { parse, type CsvError, type Options } from 'csv-parse';
import { parse as parseAll } from 'csv-parse/sync';
import { pacer } from '../pace';
import { tidyCell, TOP_ROWS, type Grid, type Header, type Row } from './grid';
import type { Reading } from './input';
import { linesOf } from './text-file';

type Manner = Pick<Reading, 'signal' | 'asFirstRelease'>;

interface Delimited {
  path: string;
  text: string;
  delimiter: string;
}

const DELIMITERS = [',', ';', '\t', '|'];
const TOP_CHARACTERS = 1_000_000;
const CHUNK_BYTES = 65_536;
const QUOTE_FAULTS: Partial<Record<CsvError['code'], string>> = {
  CSV_QUOTE_NOT_CLOSED: 'a quote is opened and never closed.',
  CSV_NON_TRIMABLE_CHAR_AFTER_CLOSING_QUOTE:
    'text follows a closing quote. Inside a quoted cell, write " as "".',
};

/** The text as each separator would cut it. */
export function delimitedGrids(path: string, text: string, manner: Manner = {}): Grid[] {
  return DELIMITERS.map((delimiter) => {
    const file = { path, text, delimiter };
    return { top: topRows(file), rows: (header) => rowsOf(file, header, manner) };
  });
}

/** Each record begins with the number of its first line, which `next` follows. */
function csvOptions(delimiter: string, next = { line: 1 }): Options {
  return {
    delimiter,
    record_delimiter: '\n',
    relax_column_count: true,
    relax_quotes: true,
    ltrim: true,
    // A TSV is often written with no quoting, so text may follow a quotation in a cell.
    rtrim: delimiter !== '\t',
    on_record: (record, { lines }) => {
      const numbered = [String(next.line), ...record];
      next.line = lines + 1;
      return numbered;
    },
  };
}

function rowAt(path: string, line: string | number, cells: string[]): Row {
  return { origin: `${path}, line ${line}`, cells: cells.map(tidyCell) };
}

function topRows({ path, text, delimiter }: Delimited): Row[] {
  const options = { ...csvOptions(delimiter), to: TOP_ROWS, skip_records_with_error: true };
  return parseAll(text.slice(0, TOP_CHARACTERS), options).map(([line, ...cells]) =>
    rowAt(path, line!, cells),
  );
}

/**
 * A quote that a person typed at the start of a cell looks like one that a program put around
 * several lines, and would swallow the rows up to the next quote.
 */
async function* rowsOf(file: Delimited, header: Header, manner: Manner): AsyncGenerator<Row> {
  const { path, text, delimiter } = file;
  const wary = !manner.asFirstRelease && text.includes('"');
  const regular = wary && (await isRowPerLine(file, header, manner.signal));
  if (regular && delimiter === '\t') {
    let number = 0;
    for (const line of linesOf(text)) yield rowAt(path, ++number, line.split('\t').map(unquoted));
    return;
  }
  for await (const [line, ...cells] of quotedRecords(file)) {
    const row = rowAt(path, line!, cells);
    if (wary && swallowsRows(file, cells, header.names.length, regular)) {
      const last = Number(line) + cells.join('').split('\n').length - 1;
      throw new Error(
        `${row.origin}: a quote opens here and closes on line ${last}, but these lines look like ` +
          'separate rows. If they are, remove that quote. If they are one, save the table as .xlsx.',
      );
    }
    yield row;
  }
}

/** Whether, with no regard to quotes, each line has the header's number of cells. */
async function isRowPerLine(
  { text, delimiter }: Delimited,
  { index, names }: Header,
  signal?: AbortSignal,
): Promise<boolean> {
  const pace = pacer(signal);
  let number = 0;
  for (const line of linesOf(text)) {
    if (number++ < index || !line.trim()) continue;
    // A tab before a closing quote is likelier to indent the last line of some code.
    const indented = line.startsWith('\t') && line.split('"').length % 2 === 0;
    if (indented || line.split(delimiter).length !== names.length) return false;
    await pace();
  }
  return names.length > 1;
}

function swallowsRows(
  { path, delimiter }: Delimited,
  cells: string[],
  width: number,
  regular: boolean,
): boolean {
  if (!cells.some((cell) => cell.trim().includes('\n'))) return false;
  if (width === 1) return /\.(tsv|tab)$/i.test(path);
  const lines = cells.join(delimiter).split('\n');
  const rows = lines.filter((line) => line.trim()).map((line) => line.split(delimiter));
  if (delimiter === '\t') {
    const rowLike = (row: string[]): boolean => row.length > 1 && row.length <= width && !!row[0];
    return rows.every(rowLike) && cells.some((cell) => cell.includes('\t'));
  }
  // One comma on a second line proves nothing: most addresses have it.
  const numbered = rows.every(([first]) => /^\d+$/.test(first!));
  return regular && (numbered || (rows.length - 1) * (width - 1) > 1);
}

function unquoted(cell: string): string {
  const inner = /^\s*"(.*)"$/s.exec(cell)?.[1];
  const quoted = inner !== undefined && !inner.replaceAll('""', '').includes('"');
  return quoted ? inner.replaceAll('""', '"') : cell;
}

async function* quotedRecords({ path, text, delimiter }: Delimited): AsyncGenerator<string[]> {
  const next = { line: 1 };
  try {
    yield* Readable.from(chunks(Buffer.from(text))).pipe(parse(csvOptions(delimiter, next)));
  } catch (cause) {
    const { code, message } = cause as CsvError;
    throw new Error(`${path}, line ${next.line}: ${QUOTE_FAULTS[code] ?? message}`, { cause });
  }
}

function* chunks(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    yield bytes.subarray(start, start + CHUNK_BYTES);
  }
}
