import { tryJson } from '../base/json';

/** One top-level member of a call's arguments. A string's text is bare; any other is JSON. */
export interface Argument {
  key: string;
  type: string;
  text: string;
}

type Member = [string, unknown];

/** UTF-8 sorts as code points do, which JavaScript's UTF-16 comparison does not. */
const byCodePoint = ([a]: Member, [b]: Member): number =>
  Buffer.compare(Buffer.from(a), Buffer.from(b));

/** Written by hand because an object lists integer keys first, whatever order it is built in. */
function write(value: unknown, gap: string, order?: typeof byCodePoint): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  if (Array.isArray(value))
    return `[${value.map((item) => write(item, gap, order)).join(`,${gap}`)}]`;
  const members: Member[] = Object.entries(value).filter(([, member]) => member !== undefined);
  const written = (order ? members.sort(order) : members).map(
    ([key, member]) => `${JSON.stringify(key)}:${gap}${write(member, gap, order)}`,
  );
  return `{${written.join(`,${gap}`)}}`;
}

export function sortedJson(value: unknown): string {
  return write(value, '', byCodePoint);
}

/** As Python writes it, with a space after each comma and colon. */
export function spacedJson(value: unknown): string {
  return write(value, ' ');
}

function isJson(text: string): boolean {
  return tryJson(text) !== undefined;
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[^\s"{}[\]:,]+|\S/gs;
const TYPES: Record<string, string> = {
  '{': 'object',
  '[': 'array',
  t: 'boolean',
  f: 'boolean',
  n: 'null',
};

/** Python's reader also takes raw control characters in strings, NaN and Infinity. */
function strictToken(token: string): string {
  if (/^(NaN|-?Infinity)$/.test(token)) return '0';
  return token.replace(/\p{Cc}/gu, (character) => JSON.stringify(character).slice(1, -1));
}

const readString = (token: string): string => JSON.parse(strictToken(token)) as string;

/** Lays JSON text out as `spacedJson` would, leaving its numbers and its order as they are. */
export function spaced(json: string): string {
  const tokens = (json.match(TOKEN) ?? []).map((token) => {
    if (token.startsWith('"')) return JSON.stringify(readString(token));
    return token === ',' || token === ':' ? `${token} ` : token;
  });
  return tokens.join('');
}

function toArgument(key: string, json: string): Argument {
  if (json.startsWith('"')) return { key, type: 'string', text: readString(json) };
  return { key, type: TYPES[json[0]!] ?? 'number', text: json };
}

/** The members of the object that `source` starts with, as written, or null if there is none. */
function scanObject(source: string): Argument[] | null {
  if (!source.trimStart().startsWith('{')) return null;
  const strict: string[] = [];
  const members: [string, string][] = [];
  let [depth, key, valueStart] = [0, '', -1];
  for (const { 0: token, index } of source.matchAll(TOKEN)) {
    strict.push(strictToken(token));
    if (depth === 1 && token === ':') {
      [key, valueStart] = [strict.at(-2)!, index + 1];
    } else if (depth === 1 && valueStart >= 0 && (token === ',' || token === '}')) {
      members.push([key, source.slice(valueStart, index).trim()]);
    }
    if (token === '{' || token === '[') depth++;
    if ((token === '}' || token === ']') && --depth === 0) break;
  }
  if (!isJson(strict.join(' '))) return null;
  return members.map(([name, json]) => toArgument(readString(name), json));
}

/** A call's arguments one by one, or null if they are text that is not a JSON object. */
export function splitArguments(given: string | Record<string, unknown>): Argument[] | null {
  if (typeof given === 'string') return given === '' ? [] : scanObject(given);
  return Object.entries(given).map(([key, value]) => toArgument(key, write(value, ' ')));
}

/** The inverse. A value that is not the JSON its type promises is kept as a string. */
export function joinArguments(members: Argument[]): string {
  const written = members.map(({ key, type, text }) => {
    const value = type !== 'string' && isJson(text) ? text : JSON.stringify(text);
    return `${JSON.stringify(key)}:${value}`;
  });
  return `{${written.join(',')}}`;
}
