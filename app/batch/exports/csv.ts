import { stringify } from 'csv-stringify/sync';
import type { Cell } from '../../protocol/answer-form';
import type { Table } from './table';

const FORMULA_START = /^[\s\p{Cc}]*[=+\-@＝＋－＠]/u;
const PLAIN_NUMBER = /^-\d+([.,]\d+)?$/;

/** The byte-order mark is what makes Excel read the file as UTF-8. */
export function csvHeader({ columns }: Table): string {
  return `\uFEFF${csvLine(columns.map(({ name }) => name))}`;
}

/** The library's own guard misses a formula after white space, and spoils negative numbers. */
export function csvLine(cells: Cell[]): string {
  const inert = (cell: string): string =>
    FORMULA_START.test(cell) && !PLAIN_NUMBER.test(cell) ? `'${cell}` : cell;
  return stringify([cells], { quoted_string: true, cast: { string: inert, boolean: String } });
}
