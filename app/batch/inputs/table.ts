import { formatOf } from '../../documents/formats';
import { dataRows } from './data-rows';
import { delimitedGrids } from './delimited';
import type { Grid, Header } from './grid';
import { note, noteError, type Input, type InputItem, type Reading, type SourceOf } from './input';
import { openWorkbook } from './sheets';
import {
  extent,
  findHeader,
  guessColumns,
  headerIn,
  rivalOf,
  type FoundHeader,
} from './table-header';
import { compileTemplate, fieldKey, joinBrokenFields, templateFields } from './template';
import { readInputFile } from './text-file';

interface Located {
  header: FoundHeader;
  template: string;
}

export async function readTable(source: SourceOf<'table'>, reading: Reading): Promise<Input> {
  const { path } = source;
  const { skipped, errors, asFirstRelease } = reading;
  const locate = formatOf(path) === 'workbook' ? locateInWorkbook : locateInText;
  const { header, template } = await locate(source, reading);
  const fields = templateFields(template);
  if (fields.length === 1 && !asFirstRelease) refuseRival(header, fields);
  const used = fields.map((field) => columnOf(path, header, field));
  const fill = compileTemplate(template, header.names);
  const width = extent(header.names);
  const columns = header.names.slice(0, width);

  async function* items(): AsyncGenerator<InputItem> {
    let count = 0;
    for await (const { origin, cells: given } of dataRows(header, reading)) {
      if (misfits(given, header, used)) {
        noteError(errors, misfit(origin, given, width));
        continue;
      }
      if (extent(given) > width) note(skipped, `${origin}: cells beyond the last named column`);
      const cells = columns.map((_, column) => given[column] ?? '');
      const empty = used.every((column) => !cells[column]);
      const problem = empty ? `The row has nothing in ${braced(fields)}.` : undefined;
      yield { customId: `row-${++count}`, origin, cells, prompt: fill(cells), problem };
    }
  }
  return { columns, items: items() };
}

function mended(template: string, grids: Grid[]): string {
  const cells = grids.flatMap(({ top }) => top.flatMap((row) => row.cells));
  return joinBrokenFields(template, cells);
}

async function locateInText(source: SourceOf<'table'>, reading: Reading): Promise<Located> {
  const { path, encoding } = source;
  const grids = delimitedGrids(path, await readInputFile(path, encoding), reading);
  const template = mended(source.template, grids);
  const fields = templateFields(template);
  return { template, header: findHeader(grids, fields) ?? refuseHeader(path, grids, fields) };
}

/** Takes the first sheet that has the template's columns, and lists the others. */
async function locateInWorkbook(source: SourceOf<'table'>, reading: Reading): Promise<Located> {
  const { path, sheet } = source;
  const { names, offered } = await openWorkbook(path, sheet, reading.signal);
  const template = mended(source.template, offered);
  const fields = templateFields(template);
  const headers = offered.flatMap((grid) => headerIn(grid, fields) ?? []);
  const header =
    headers.find((found) => !rivalOf(found)) ??
    headers[0] ??
    refuseHeader(path, offered.slice(0, 1), fields);
  for (const name of names.filter((name) => name !== header.grid.name)) {
    note(reading.skipped, `${path}, sheet "${name}": the job reads only "${header.grid.name}"`);
  }
  return { template, header };
}

/** Some programs leave out empty cells at the end of a row, but a lone cell is a note or a total. */
function misfits(cells: string[], { names }: Header, used: number[]): boolean {
  if (cells.slice(names.length).some(Boolean)) return true;
  const lone = cells.length === 1 && names.filter(Boolean).length > 1;
  return lone || used.some((column) => column >= cells.length);
}

function misfit(origin: string, cells: string[], width: number): string {
  const fix =
    cells.length > width
      ? 'Put quotes around a cell that holds the separator.'
      : 'Complete the row or remove it.';
  return `${origin}: the header has ${width} columns, but this row has ${cells.length}. ${fix}`;
}

function columnOf(path: string, { names }: Header, field: string): number {
  const keys = names.map(fieldKey);
  if (keys.indexOf(field) === keys.lastIndexOf(field)) return keys.indexOf(field);
  throw new Error(`${path} has two columns named "${field}". Rename one.`);
}

/** One field's name can be in a row of data by chance. */
function refuseRival(header: FoundHeader, fields: string[]): void {
  const rival = rivalOf(header);
  if (!rival) return;
  const place = header.grid.top[header.index]!.origin.split(', ').at(-1)!;
  throw new Error(
    `${rival.origin} looks like the header, but has no column for the template's ` +
      `${braced(fields)}. ${offer(rival.cells.filter(Boolean))} ` +
      `If the header is ${place}, put an empty row above that.`,
  );
}

function refuseHeader(path: string, grids: Grid[], fields: string[]): never {
  const columns = guessColumns(grids);
  if (columns.length === 0) throw new Error(`${path} is empty.`);
  const missing = fields.filter((field) => !columns.map(fieldKey).includes(field));
  throw new Error(`${path} has no column for the template's ${braced(missing)}. ${offer(columns)}`);
}

function offer(columns: string[]): string {
  return `Give a template made of its columns: ${braced(columns).slice(0, 500)}.`;
}

function braced(names: string[]): string {
  return names.map((name) => `{{${name}}}`).join(', ');
}
