import { readFile } from 'node:fs/promises';
import { sumBy } from '../base/numbers';
import { readTiktokenModel } from './kimi/vocabulary';
import { readTokenizerJson } from './standard/vocabulary';
import type { TokenList, Vocabulary } from './vocabulary';

const READERS = { 'tiktoken.model': readTiktokenModel, 'tokenizer.json': readTokenizerJson };

/** The library takes some 200 bytes for each that it encodes, so long text is first counted in pieces. */
const PIECE_LENGTH = 65_536;
/** More than a cut between two pieces can add to their count. */
const TOKENS_PER_CUT = 64;
/** Tags and fixed messages recur in every prompt, and each call into the library costs a task. */
const MAX_REMEMBERED_LENGTH = 256;
const MAX_REMEMBERED = 1024;

export interface TokenizerSource {
  /** Tells one loading of a file from another. */
  key: string;
  format: keyof typeof READERS;
  path: string;
  /** Left out of any text, where it keeps a control token's spelling from being one. */
  guard: string;
}

export interface EncodeRequest {
  source: TokenizerSource;
  texts: string[];
  addSpecialTokens: boolean;
  /** Long input is given up as soon as it is known to have more. */
  maxTokens: number;
}

interface Loaded extends Vocabulary {
  remembered: Map<string, number[]>;
}

const loaded = new Map<string, Loaded>();

async function open({ key, format, path, guard }: TokenizerSource): Promise<Loaded> {
  if (!loaded.has(key)) {
    const vocabulary = READERS[format](await readFile(path, 'utf8'), guard);
    loaded.set(key, { ...vocabulary, remembered: new Map() });
  }
  return loaded.get(key)!;
}

export async function load(source: TokenizerSource): Promise<TokenList> {
  return (await open(source)).tokens;
}

export function unload(key: string): void {
  loaded.delete(key);
}

async function surelyExceeds({ library }: Loaded, text: string, tokens: number): Promise<boolean> {
  let count = 0;
  for (let start = 0; start < text.length && count <= tokens; start += PIECE_LENGTH) {
    const piece = await library.encode(text.slice(start, start + PIECE_LENGTH));
    count += piece.getLength() - TOKENS_PER_CUT;
  }
  return count > tokens;
}

async function encodeOne(
  tokenizer: Loaded,
  text: string,
  addSpecialTokens: boolean,
): Promise<number[]> {
  const { library, remembered } = tokenizer;
  const recurs = text.length <= MAX_REMEMBERED_LENGTH && !addSpecialTokens;
  if (recurs && remembered.has(text)) return remembered.get(text)!;
  const parts: number[][] = [];
  for (const part of tokenizer.cut(text)) {
    parts.push((await library.encode(part, null, { addSpecialTokens })).getIds());
  }
  const ids = parts.flat();
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  if (recurs) remembered.set(text, ids);
  return ids;
}

/** Each text's ids, or null if it gave up. */
export async function encode(request: EncodeRequest): Promise<number[][] | null> {
  const { source, texts, addSpecialTokens, maxTokens } = request;
  const tokenizer = await open(source);
  const isLong = sumBy(texts, (text) => text.length) > PIECE_LENGTH;
  let room = isLong ? maxTokens : Infinity;
  const encoded: number[][] = [];
  for (const text of texts) {
    if (room < 0) return null;
    const mayExceed = text.length > PIECE_LENGTH && Buffer.byteLength(text) > room;
    if (mayExceed && (await surelyExceeds(tokenizer, text, room))) return null;
    const ids = await encodeOne(tokenizer, text, addSpecialTokens);
    encoded.push(ids);
    room -= ids.length;
  }
  return encoded;
}
