import { readSheets } from '../../documents/read';
import type { Sheet } from '../../documents/workbook';
import { tidyCell, TOP_ROWS, type Grid, type Row } from './grid';
import { fieldKey } from './template';
import { naming } from './text-file';

export interface Workbook {
  /** Of the sheets that hold anything. */
  names: string[];
  /** The one asked for, or else those not hidden. Any of one column, often a cover, come last. */
  offered: (Grid & { name: string })[];
}

export async function openWorkbook(
  path: string,
  wanted: string | undefined,
  signal?: AbortSignal,
): Promise<Workbook> {
  const sheets = await readSheets(path, signal).catch(naming(path));
  const names = sheets.map(({ name }) => name);
  const offered = sheets.filter(({ name, hidden }) =>
    wanted === undefined ? !hidden : fieldKey(name) === fieldKey(wanted),
  );
  if (offered.length === 0 && wanted !== undefined) {
    throw new Error(`${path} has no sheet "${wanted}" with cells, only: ${names.join(', ')}.`);
  }
  const isNarrow = ({ rows }: Sheet): number => Number(rows.every((row) => row.length < 2));
  offered.sort((a, b) => isNarrow(a) - isNarrow(b));
  return { names, offered: offered.map((sheet) => ({ name: sheet.name, ...gridOf(path, sheet) })) };
}

function gridOf(path: string, { name, rows }: Sheet): Grid {
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const rowAt = (cells: string[], index: number): Row => ({
    origin: `${path}, sheet "${name}", row ${index + 1}`,
    cells: Array.from({ length: width }, (_, column) => tidyCell(cells[column] ?? '')),
  });
  return {
    top: rows.slice(0, TOP_ROWS).map(rowAt),
    *rows() {
      for (const [index, cells] of rows.entries()) yield rowAt(cells, index);
    },
  };
}
