import { dateToSerial, formatValue, readXlsx, type CellValue, type Sheet as RawSheet } from 'hucre';
import { cellRef } from 'hucre/xlsx';
import { Unreadable, type Section } from './document';
import { checkOfficeFile } from './office-file';

export interface Sheet {
  name: string;
  hidden: boolean;
  /** From the sheet's first row, each without the empty cells at its end. */
  rows: string[][];
}

/** All that Excel keeps. Beyond them lies the noise of binary fractions. */
const DIGITS = 15;

function numberText(value: number, format: string): string {
  if (format.includes('%')) return `${Number((value * 100).toPrecision(DIGITS))}%`;
  // Postcodes and account numbers get their leading zeros from such a format.
  if (/^00[-0 \\]*$/.test(format) && Number.isInteger(value)) return formatValue(value, format);
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(DIGITS)));
}

function dateText(value: Date, format: string, from1904: boolean): string {
  const isTime = /[hs]/i.test(format) && !/[dy]/i.test(format);
  if (isTime) {
    const seconds = Math.round(dateToSerial(value, from1904) * 86_400);
    const clock = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
    const text = clock.map((part) => String(part).padStart(2, '0')).join(':');
    if (seconds >= 0 && (seconds < 86_400 || format.includes('['))) return text.replace(/:00$/, '');
  }
  const moment = new Date(Math.round(value.getTime() / 1000) * 1000).toISOString();
  return moment
    .slice(0, 19)
    .replace('T', ' ')
    .replace(/( 00:00)?:00$/, '');
}

/** Numbers are not rounded as they are shown, and dates are written year first. */
function cellText(value: CellValue, numberFormat: string, from1904: boolean): string {
  // Without its quoted text, colours and currencies.
  const format = numberFormat.replace(/"[^"]*"|\\[^- ]|\[(?![hms]+\])[^\]]*\]/gi, '');
  if (typeof value === 'number') return numberText(value, format);
  if (value instanceof Date) return dateText(value, format, from1904);
  if (typeof value === 'boolean') return value ? 'TRUE' : 'FALSE';
  return (value ?? '').replace(/\r\n?/g, '\n');
}

function rowsOf({ name, rows, cells, merges = [] }: RawSheet, from1904: boolean): string[][] {
  const texts = rows.map((values, row) =>
    values.map((value, column) => {
      const cell = cells?.get(`${row},${column}`);
      if (value === null && cell?.formula !== undefined) {
        throw new Unreadable(
          `the formula in ${name}!${cellRef(row, column)} was saved without its result. ` +
            'Open the workbook in a spreadsheet program and save it',
        );
      }
      return value === null ? '' : cellText(value, cell?.style?.numFmt ?? '', from1904);
    }),
  );
  // A cell that is merged down several rows belongs to each of them.
  for (const { startRow, endRow, startCol } of merges) {
    for (const row of texts.slice(startRow + 1, endRow + 1)) {
      if (row.some(Boolean)) row[startCol] = texts[startRow]?.[startCol] ?? '';
    }
  }
  return texts.map((row) => row.slice(0, row.findLastIndex(Boolean) + 1));
}

/** The sheets that hold anything. */
export async function workbookSheets(bytes: Buffer): Promise<Sheet[]> {
  await checkOfficeFile(bytes);
  const { sheets, dateSystem } = await readXlsx(bytes, { readStyles: true });
  return sheets
    .map((sheet) => ({
      name: sheet.name,
      hidden: Boolean(sheet.hidden || sheet.veryHidden),
      rows: rowsOf(sheet, dateSystem === '1904'),
    }))
    .filter(({ rows }) => rows.some((row) => row.length > 0));
}

export function sheetSection({ name, rows }: Sheet): Section {
  const lines = rows
    .filter((row) => row.length > 0)
    .map((row) => row.join(' | ').replaceAll('\n', ' '));
  return { page: null, heading: name, text: `# ${name}\n\n${lines.join('\n')}` };
}
