import type { CellValue, ColumnDef } from 'hucre';
import { writeXlsx } from 'hucre/xlsx';
import { clamp } from '../../base/numbers';
import type { Cell } from '../../protocol/answer-form';
import { CELL_CHARACTERS, type TableColumn } from './table';

/** Written so that it reads back the same: no leading zero, and no more digits than Excel keeps. */
const PLAIN_NUMBER = /^-?(0|[1-9]\d{0,10})(\.\d{1,4})?$/;
/** Excel's calendar is wrong before this day. */
const FIRST_DATE = '1900-03-01';
const MEASURED_ROWS = 100;

/** A workbook of one sheet. Nothing in it is a formula. */
export function workbook({
  columns,
  rows,
}: {
  columns: TableColumn[];
  rows: Cell[][];
}): Promise<Uint8Array> {
  const converters = columns.map(({ holds }, at) => {
    const numeric =
      holds === 'input' && rows.every((row) => !row[at] || PLAIN_NUMBER.test(String(row[at])));
    return (cell: Cell): CellValue => {
      if (typeof cell !== 'string') return cell;
      if (cell === '') return null;
      if (numeric) return Number(cell);
      const isDate = holds === 'dates' && /^\d{4}-\d\d-\d\d$/.test(cell) && cell >= FIRST_DATE;
      return isDate ? new Date(cell) : cellText(cell);
    };
  });
  const layout = columns.map(({ name, holds }, at): ColumnDef => {
    const lengths = rows.slice(0, MEASURED_ROWS).map((row) => String(row[at] ?? '').length);
    const width = clamp(Math.max(name.length, ...lengths) + 2, 8, 40);
    return { width, ...(holds === 'dates' && { numFmt: 'yyyy-mm-dd' }) };
  });
  const header = columns.map(({ name }) => cellText(name));
  const body = rows.map((row) => row.map((cell, at) => converters[at]!(cell)));
  return writeXlsx({
    sheets: [
      { name: 'Results', columns: layout, rows: [header, ...body], freezePane: { rows: 1 } },
    ],
  });
}

/**
 * In a workbook `_x0041_` stands for a character. The library leaves text of that form as it is,
 * writes `#N/A` as an error, and lets through two characters that XML forbids.
 */
function cellText(text: string): string {
  const cut =
    text.length > CELL_CHARACTERS
      ? `${text.slice(0, CELL_CHARACTERS)}… (cut; the JSONL export has it all)`
      : text;
  return cut.replace(
    /_(?=x[\dA-Fa-f]{4}_)|^#(?=[A-Z/\d_]+[!?]?$)|[\uFFFE\uFFFF]/g,
    (character) => `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
  );
}
