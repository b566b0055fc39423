import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openEncoder, type Encoder } from './encoder';
import { TOKENIZER, WEIGHTS, type EncoderSpec } from './spec';
import { readTokenizer } from './tokenizer';

export interface Model {
  /** No other model ever has the same. */
  folder: string;
  spec: EncoderSpec;
  threads: number;
}

export interface Tokens {
  /** With the model's own tokens at both ends. */
  ids: number[];
  /** The text was longer, and this is its beginning. */
  cut: boolean;
}

interface Loaded {
  folder: string;
  idsOf: (text: string) => Promise<number[]>;
  encoder: Encoder;
}

/** No token is longer in practice, and the library is slow on megabytes. */
const CHARACTERS_A_TOKEN = 32;

let loaded: Loaded | undefined;

async function load({ folder, spec, threads }: Model): Promise<Loaded> {
  if (loaded?.folder === folder) return loaded;
  await loaded?.encoder.close();
  loaded = undefined;
  const idsOf = await readTokenizer(readFileSync(join(folder, TOKENIZER), 'utf8'));
  const encoder = await openEncoder(join(folder, WEIGHTS), spec, threads);
  return (loaded = { folder, idsOf, encoder });
}

export async function tokenize({ model, text }: { model: Model; text: string }): Promise<Tokens> {
  const { maxTokens } = model.spec;
  const beginning = text.slice(0, maxTokens * CHARACTERS_A_TOKEN);
  const ids = await (await load(model)).idsOf(beginning);
  if (ids.length <= maxTokens) return { ids, cut: beginning.length < text.length };
  return { ids: [...ids.slice(0, maxTokens - 1), ids.at(-1)!], cut: true };
}

export async function rowsOf({
  model,
  ids,
}: {
  model: Model;
  ids: number[];
}): Promise<Float32Array> {
  return (await load(model)).encoder.rowsOf(ids);
}

export async function runLayer(input: {
  model: Model;
  layer: number;
  rows: Float32Array;
}): Promise<Float32Array> {
  return (await load(input.model)).encoder.runLayer(input.layer, input.rows);
}

/** From a text to the last layer's rows, in one task. */
export async function runWhole({
  model,
  text,
}: {
  model: Model;
  text: string;
}): Promise<Float32Array> {
  let rows = await rowsOf({ model, ids: (await tokenize({ model, text })).ids });
  for (let layer = 0; layer < model.spec.layers; layer++)
    rows = await runLayer({ model, layer, rows });
  return rows;
}
