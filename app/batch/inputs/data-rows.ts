import { pacer } from '../pace';
import type { Row } from './grid';
import { note, type Reading } from './input';
import { extent, type FoundHeader } from './table-header';

const TOTAL = /^(grand )?(totals?|sum|summe|gesamt|totale|totaal|合计|合計|总计):?$/i;
const AMOUNT = /^[^\p{L}\d]*\d[^\p{L}]*$/u;
const UNIT = /^[^\d\s]{1,10}$/;

/** A table's rows of data. Any other row that holds anything is listed as skipped. */
export async function* dataRows(header: FoundHeader, reading: Reading): AsyncGenerator<Row> {
  const columns = header.names.slice(0, extent(header.names));
  let isFirst = true;
  for await (const [row, next] of withNext(rowsBelow(header, reading))) {
    const aside = reading.asFirstRelease ? undefined : asideOf(row, next, isFirst, columns);
    if (aside) note(reading.skipped, `${row.origin}: ${aside}`);
    else yield row;
    isFirst = false;
  }
}

async function* rowsBelow(header: FoundHeader, { skipped, signal }: Reading): AsyncGenerator<Row> {
  const pace = pacer(signal);
  let index = 0;
  for await (const row of header.grid.rows(header)) {
    await pace();
    const below = index++ - header.index;
    if (below === 0 || extent(row.cells) === 0) continue;
    if (below < 0) note(skipped, `${row.origin}: above the header`);
    else yield row;
  }
}

async function* withNext(rows: AsyncIterable<Row>): AsyncGenerator<[Row, Row?]> {
  let held: Row | undefined;
  for await (const row of rows) {
    if (held) yield [held, row];
    held = row;
  }
  if (held) yield [held];
}

/** What the row is, if it is not data. */
function asideOf(
  { cells }: Row,
  next: Row | undefined,
  isFirst: boolean,
  columns: string[],
): string | undefined {
  if (columns.length === 1) return undefined;
  if (columns.every((name, column) => cells[column] === name)) return 'the header again';
  if (!next) return !isFirst && areTotals(cells) ? 'a row of totals' : undefined;
  return isFirst && areUnits(cells, next.cells) ? 'a row of units' : undefined;
}

/** Such as ",,$,kg", over a row that has amounts in those columns. */
function areUnits(cells: string[], below: string[]): boolean {
  const isUnit = (cell: string, column: number): boolean =>
    UNIT.test(cell) && AMOUNT.test(below[column] ?? '');
  return cells.includes('') && cells.every((cell, column) => !cell || isUnit(cell, column));
}

/** Such as "Total,,1258.25". */
function areTotals(cells: string[]): boolean {
  const [label = '', ...amounts] = cells.filter(Boolean);
  return TOTAL.test(label) && amounts.length > 0 && amounts.every((cell) => AMOUNT.test(cell));
}
