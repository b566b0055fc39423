import type { Grid, Header, Row } from './grid';
import { fieldKey, fieldName } from './template';

export interface FoundHeader<Found extends Grid = Grid> extends Header {
  grid: Found;
}

/** The number of cells up to the last that holds anything. */
export function extent(cells: string[]): number {
  return cells.findLastIndex(Boolean) + 1;
}

/**
 * The first of the widest rows near the top that name all the fields, which passes over a title
 * even if it is spelled like a column.
 */
export function headerIn<Found extends Grid>(
  grid: Found,
  fields: string[],
): FoundHeader<Found> | undefined {
  return grid.top
    .map(({ cells }, index) => ({ grid, index, names: cells }))
    .filter(({ names }) => fields.every((field) => names.map(fieldKey).includes(field)))
    .sort((a, b) => extent(b.names) - extent(a.names))[0];
}

/** Of several ways to cut one file, the one whose rows fit their header best. */
export function findHeader(grids: Grid[], fields: string[]): FoundHeader | undefined {
  const candidates = grids
    .flatMap((grid) => headerIn(grid, fields) ?? [])
    .map((header) => {
      const width = extent(header.names);
      const misfits = header.grid.top
        .slice(header.index)
        .filter(({ cells }) => extent(cells) > 0 && cells.length !== header.names.length);
      // Any file is a table of one column, if its separator is not known.
      return { header, width, single: Number(width === 1), misfits: misfits.length };
    });
  candidates.sort((a, b) => a.single - b.single || a.misfits - b.misfits || b.width - a.width);
  return candidates[0]?.header;
}

/**
 * An earlier row that may be the real header, of which this one would be data. A title is narrower
 * than the table, or set off by an empty row where the table has none.
 */
export function rivalOf({ grid: { top }, index, names }: FoundHeader): Row | undefined {
  const isEmpty = (row?: Row): boolean => row !== undefined && extent(row.cells) === 0;
  const hasRowBelow = top[index + 1] !== undefined && !isEmpty(top[index + 1]);
  const rivals = top.slice(0, index).filter(({ cells }) => extent(cells) >= extent(names));
  const setOff = isEmpty(top[index - 1]) && hasRowBelow;
  return setOff ? undefined : rivals.find(({ cells }) => !/^sep=/i.test(cells[0]!));
}

/**
 * The likeliest column names, for when no template says which to look for: the first row of the
 * commonest width that is neither a title nor export details.
 */
export function guessColumns(grids: Grid[]): string[] {
  const prompted = findHeader(grids, ['prompt']);
  const names = prompted && !rivalOf(prompted) ? prompted.names : likeliestRow(grids);
  return names.map(fieldName).filter(Boolean);
}

function likeliestRow(grids: Grid[]): string[] {
  const filled = ({ top }: Grid): string[][] =>
    top.map(({ cells }) => cells).filter((cells) => extent(cells) > 0);
  const candidates = grids.flatMap((grid) => {
    const rows = filled(grid);
    return rows
      .filter((cells) => extent(cells) > 1 && !headsWiderRows(grid, cells))
      .map((cells) => ({ cells, alike: rows.filter((row) => row.length === cells.length).length }))
      .filter(({ cells, alike }) => cells === rows[0] || 2 * alike > rows.length);
  });
  return candidates.sort((a, b) => b.alike - a.alike)[0]?.cells ?? grids.flatMap(filled)[0] ?? [];
}

/** A spreadsheet pads "Exported by, Ada" to the table's width, so only its empty cells tell. */
function headsWiderRows({ top }: Grid, cells: string[]): boolean {
  const rows = top.map((row) => row.cells);
  const below = rows.slice(rows.indexOf(cells) + 1);
  const isWider = (row: string[]): boolean =>
    row.length === cells.length && extent(row) > extent(cells);
  const afterGap = below.some((row, at) => at > 0 && isWider(row) && extent(below[at - 1]!) === 0);
  return afterGap || 2 * below.filter(isWider).length > below.filter(extent).length;
}
