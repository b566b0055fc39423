import { join } from 'node:path';
import type { Tokenizer } from 'tokenizers';
import { z } from 'zod';
import { readSpelling } from '../byte-level';
import { readSettings, readTokenizerFile } from '../files';
import type { TokenBytes } from '../stream-decoder';
import { convertVocabulary } from './vocabulary';

const MAX_SLICE = 400_000;
const MAX_RUN = 25_000;
/**
 * Short texts' ids are cached: tags recur in every prompt, and each call to the library is slow.
 */
const MAX_REMEMBERED_LENGTH = 256;
const MAX_REMEMBERED = 1024;

export interface ControlIds {
  open: number;
  close: number;
  separator: number;
  endOfMessage: number;
}

/** Python's `isspace`, which adds the four ASCII separators to Unicode's white space. */
function isSpace(character: string): boolean {
  const code = character.charCodeAt(0);
  return (code >= 0x1c && code <= 0x1f) || /\p{White_Space}/u.test(character);
}

/** Moonshot's tokenizer cuts long input, and the cuts change the ids. Counts are of code points. */
function* cutLongInput(text: string): Generator<string> {
  let [start, end, count, run] = [0, 0, 0, 0];
  let inSpace = false;
  for (const character of text.length > MAX_RUN ? text : '') {
    const space = isSpace(character);
    run = space === inSpace ? run + 1 : 1;
    inSpace = space;
    if (run > MAX_RUN || (count > 0 && count % MAX_SLICE === 0)) {
      yield text.slice(start, end);
      [start, run] = [end, 1];
    }
    end += character.length;
    count++;
  }
  yield text.slice(start);
}

export class KimiTokenizer {
  private readonly remembered = new Map<string, Promise<number[]>>();

  constructor(
    private readonly library: Tokenizer,
    readonly control: ControlIds,
  ) {}

  readonly bytesOf: TokenBytes = (id) => readSpelling(this.library.idToToken(id) ?? '');

  async encode(text: string): Promise<number[]> {
    const chunks: number[][] = [];
    for (const chunk of cutLongInput(text))
      chunks.push((await this.library.encode(chunk)).getIds());
    return chunks.flat();
  }

  /** Each segment is a control id or text. Text is encoded alone and never merges across them. */
  async encodeSegments(segments: readonly (number | string)[]): Promise<number[]> {
    const ids: (number | number[])[] = [];
    for (const segment of segments) {
      ids.push(typeof segment === 'number' ? segment : await this.encodeRecurring(segment));
    }
    return ids.flat();
  }

  private encodeRecurring(text: string): Promise<number[]> {
    if (text.length > MAX_REMEMBERED_LENGTH) return this.encode(text);
    if (this.remembered.size >= MAX_REMEMBERED) this.remembered.clear();
    if (!this.remembered.has(text)) this.remembered.set(text, this.encode(text));
    return this.remembered.get(text)!;
  }
}

const tokenizerConfig = z.object({
  added_tokens_decoder: z.record(z.string(), z.object({ content: z.string() })).default({}),
});

async function readControlIds(folder: string): Promise<ControlIds> {
  const name = 'tokenizer_config.json';
  const tokens = Object.entries(
    (await readSettings(folder, name, tokenizerConfig)).added_tokens_decoder,
  );
  const idOf = (spelling: string): number => {
    const found = tokens.find(([, token]) => token.content === spelling);
    if (!found) throw new Error(`${join(folder, name)} is missing or lacks the token ${spelling}`);
    return Number(found[0]);
  };
  return {
    open: idOf('<|open|>'),
    close: idOf('<|close|>'),
    separator: idOf('<|sep|>'),
    endOfMessage: idOf('<|end_of_msg|>'),
  };
}

export async function loadKimiTokenizer(folder: string): Promise<KimiTokenizer> {
  const control = await readControlIds(folder);
  const library = await readTokenizerFile(folder, 'tiktoken.model', convertVocabulary);
  return new KimiTokenizer(library, control);
}
