import { InvalidArgumentError } from 'commander';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ModelSource } from '../protocol/models';

type Parser = (text: string) => number;

/** 8GB is 8 × 10⁹ bytes, as macOS counts; 8GiB is 8 × 2³⁰. A bare number is bytes. */
export function parseSize(text: string): number {
  const match = /^(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i)?)?b?$/i.exec(text.trim());
  if (!match) throw new InvalidArgumentError('Expected a size such as 8GB or 512MB.');
  const [, amount, prefix, binary] = match;
  const power = prefix ? 'kmgt'.indexOf(prefix.toLowerCase()) + 1 : 0;
  const bytes = Math.round(Number(amount) * (binary ? 1024 : 1000) ** power);
  if (!Number.isSafeInteger(bytes)) throw new InvalidArgumentError('That size is too large.');
  return bytes;
}

function rangeParser(kind: string, form: RegExp, min: number, max?: number): Parser {
  const range = max === undefined ? `of ${min} or more` : `from ${min} to ${max}`;
  return (text) => {
    const value = Number(text);
    if (form.test(text.trim()) && value >= min && value <= (max ?? Number.MAX_SAFE_INTEGER)) {
      return value;
    }
    throw new InvalidArgumentError(`Expected ${kind} ${range}.`);
  };
}

export function integerParser(min: number, max?: number): Parser {
  return rangeParser('a whole number', /^[-+]?\d+$/, min, max);
}

export function numberParser(min: number, max?: number): Parser {
  return rangeParser('a number', /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i, min, max);
}

/** The services may run in another process, with another working folder. */
export function parsePath(text: string): string {
  if (text === '') throw new InvalidArgumentError('Expected a path.');
  return resolve(text);
}

/** For an option that may be repeated. */
export function collectPaths(text: string, earlier: string[] = []): string[] {
  return [...earlier, parsePath(text)];
}

export function collectSizes(text: string, earlier: number[] = []): number[] {
  return [...earlier, parseSize(text)];
}

/** `owner/model` is on the Hub unless there is such a folder. */
export function parseSource(text: string): ModelSource {
  const isHub = /^(https?:\/\/|\w[\w.-]*\/\w[\w.-]*$)/.test(text) && !existsSync(text);
  return isHub ? { kind: 'hub', repository: text } : { kind: 'folder', folder: parsePath(text) };
}
