export interface Row {
  /** The file, and the line or the sheet and row. */
  origin: string;
  cells: string[];
}

export interface Header {
  /** Counts rows from 0. Those before it are a title or export details. */
  index: number;
  names: string[];
}

/** A file taken as rows of cells: a sheet, or text cut at one of the possible separators. */
export interface Grid {
  /** The rows among which the header is looked for. */
  top: Row[];
  /** All rows, from the first. */
  rows(header: Header): AsyncIterable<Row> | Iterable<Row>;
}

export const TOP_ROWS = 50;

export function tidyCell(cell: string): string {
  return cell.trim().normalize();
}
