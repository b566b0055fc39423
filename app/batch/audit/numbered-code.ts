import type { CodeLine } from '../../protocol/audit';
import type { Part } from '../inputs/split';

const BLOCK = /File: ([^\n]+)\n((?:\d+\|[^\n]*\n)+)/g;

/** Every line of code has a number before it, so none can pass for the start of another file. */
export function numberedCode(name: string, { text, firstLine }: Part): string {
  const lines = text.replace(/\n$/, '').split('\n');
  return `File: ${name}\n${lines.map((line, at) => `${firstLine + at}|${line}\n`).join('')}`;
}

/** Reads back the files that a prompt shows. */
export function codeInPrompt(prompt: string): Map<string, CodeLine[]> {
  const lineOf = (line: string): CodeLine => ({
    number: parseInt(line),
    text: line.slice(line.indexOf('|') + 1),
  });
  const blocks = [...prompt.matchAll(BLOCK)];
  return new Map(
    blocks.map(([, name, lines]) => [name!, lines!.slice(0, -1).split('\n').map(lineOf)]),
  );
}
