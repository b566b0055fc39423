import { readFile, stat } from 'node:fs/promises';
import { Unreadable } from '../../documents/document';
import { decodeText } from '../../documents/plain-text';
import { checkJobBytes } from '../limits';

/** For `catch`: puts the file's name to the reason why it can't be read. */
export function naming(path: string): (cause: unknown) => never {
  return (cause) => {
    if (!(cause instanceof Unreadable)) throw cause;
    throw new Error(`${path}: ${cause.message}.`, { cause });
  };
}

export async function readInputFile(path: string, encoding?: string): Promise<string> {
  checkJobBytes((await stat(path)).size, path);
  const bytes = await readFile(path);
  try {
    return decodeText(bytes, encoding);
  } catch (cause) {
    throw new Error(`${path} is ${(cause as Unreadable).message}.`, { cause });
  }
}

/** One at a time, as a text may have millions. */
export function* linesOf(text: string): Generator<string> {
  for (let start = 0; start < text.length;) {
    const found = text.indexOf('\n', start);
    const end = found < 0 ? text.length : found;
    yield text.slice(start, end);
    start = end + 1;
  }
}

/** The lines that are not blank, trimmed and counted from 1. */
export function* filledLines(text: string): Generator<{ number: number; line: string }> {
  let number = 0;
  for (const line of linesOf(text)) {
    number++;
    if (line.trim()) yield { number, line: line.trim() };
  }
}
