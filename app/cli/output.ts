import { stripVTControlCharacters } from 'node:util';

const TERMINAL_INTERVAL_MS = 100;
const LOG_INTERVAL_MS = 5000;
const ERASE_LINE = '\r\x1b[K';

let progressShown = false;
let lastProgressAt = -Infinity;
let lastNote: string | undefined;

const closing = new AbortController();
/** Aborts once standard output takes no more, as when `head` has seen enough. */
export const outputClosed: AbortSignal = closing.signal;

/** A lost reader must not end the process, whose engine other commands may be using. */
export function handleOutputErrors(fail: (error: Error) => void): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE' && !outputClosed.aborted) fail(error);
    closing.abort();
  });
}

/** Names and messages can come from files and models, and must not drive the terminal. */
export function oneLine(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\s*\p{Cc}[\p{Cc}\s]*/gu, ' ')
    .trim();
}

/** Rewrites one line in a terminal, and adds a line every few seconds elsewhere. Call it freely. */
export function showProgress(text: string, fraction?: number): void {
  const { stderr } = process;
  const now = performance.now();
  if (now - lastProgressAt < (stderr.isTTY ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS)) return;
  lastProgressAt = now;
  const percent = fraction === undefined ? '' : `${Math.floor(fraction * 100)}% `;
  const line = percent + oneLine(text);
  progressShown = stderr.isTTY;
  stderr.write(stderr.isTTY ? ERASE_LINE + line.slice(0, (stderr.columns || 80) - 1) : `${line}\n`);
}

export function clearProgress(): void {
  if (progressShown) process.stderr.write(ERASE_LINE);
  progressShown = false;
}

/** One line for the user, on standard error. */
export function printNote(text: string): void {
  clearProgress();
  process.stderr.write(`${oneLine(text)}\n`);
  lastNote = text;
}

/** Prints a note again if others have followed it. */
export function endWithNote(text: string): void {
  if (text !== lastNote) printNote(text);
}

/** A result and a line end, on standard output. */
export function printResult(text: string): void {
  clearProgress();
  process.stdout.write(`${text}\n`);
}

/** With `gap` spaces between columns. */
export function tabulate(gap: number, rows: string[][]): string {
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)));
  const line = (row: string[]): string =>
    row.map((cell, column) => cell.padEnd(widths[column]!)).join(' '.repeat(gap));
  return rows.map((row) => line(row).trimEnd()).join('\n');
}

export function printTable(rows: string[][]): void {
  printResult(tabulate(2, rows));
}

export function printKeptCopy({ path, copy }: { path: string; copy: string }): void {
  printNote(`${path} was already there. A copy of it is kept as ${copy}`);
}
