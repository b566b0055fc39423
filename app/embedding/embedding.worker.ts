import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openEncoder, type Encoder } from './encoder';
import { TOKENIZER, WEIGHTS, type EncoderSpec } from './spec';
import { readTokenizer } from './tokenizer';

export interface ModelFiles {
  /** No other model ever has the same. */
  folder: string;
  spec: EncoderSpec;
}

export interface Tokens {
  /** With the model's own tokens at both ends. */
  ids: number[];
  /** The text was longer, and this is its beginning. */
  cut: boolean;
}

/** No token is longer in practice, and the library is slow on megabytes. */
const CHARACTERS_A_TOKEN = 32;

let tokenizer: { folder: string; encode: (text: string) => Promise<number[]> } | undefined;
let loaded: { folder: string; file: number; encoder: Encoder } | undefined;

export async function tokenize({
  folder,
  spec,
  text,
}: ModelFiles & { text: string }): Promise<Tokens> {
  if (tokenizer?.folder !== folder) {
    tokenizer = {
      folder,
      encode: await readTokenizer(readFileSync(join(folder, TOKENIZER), 'utf8')),
    };
  }
  const { maxTokens } = spec;
  const beginning = text.slice(0, maxTokens * CHARACTERS_A_TOKEN);
  const ids = await tokenizer.encode(beginning);
  if (ids.length <= maxTokens) return { ids, cut: beginning.length < text.length };
  return { ids: [...ids.slice(0, maxTokens - 1), ids.at(-1)!], cut: true };
}

async function load({ folder, spec, threads }: ModelFiles & { threads: number }): Promise<void> {
  if (loaded?.folder !== folder) {
    const file = openSync(join(folder, WEIGHTS), 'r');
    const earlier = loaded;
    loaded = { folder, file, encoder: await openEncoder(file, spec, threads) };
    await earlier?.encoder.close();
    if (earlier) closeSync(earlier.file);
  }
}

export async function encode(
  input: ModelFiles & { ids: number[]; threads: number },
): Promise<Float32Array> {
  await load(input);
  return loaded!.encoder.encode(input.ids);
}
