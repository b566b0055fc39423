import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { parseWith } from './validation';

/** Any failure of `use` names the file. */
export async function usingFile<Result>(path: string, use: () => Promise<Result>): Promise<Result> {
  try {
    return await use();
  } catch (cause) {
    throw new Error(`Can't use ${path}: ${(cause as Error).message}`, { cause });
  }
}

/** Reads and converts one of a tokenizer's files. */
export function readTokenizerFile<Result>(
  folder: string,
  name: string,
  convert: (content: string) => Result,
): Promise<Result> {
  const path = join(folder, name);
  return usingFile(path, async () => convert(new TextDecoder().decode(await readFile(path))));
}

/** Reads a JSON file of settings. A missing one counts as empty. */
export async function readSettings<Shape extends z.ZodType>(
  folder: string,
  name: string,
  shape: Shape,
): Promise<z.output<Shape>> {
  if (!existsSync(join(folder, name))) return parseWith(shape, {});
  return readTokenizerFile(folder, name, (content) => parseWith(shape, JSON.parse(content)));
}

const generationSettings = z.object({
  eos_token_id: z.union([z.int().transform((id) => [id]), z.array(z.int())]).nullish(),
  temperature: z.number().nullish(),
  top_p: z.number().nullish(),
});

/** A model's files often disagree on what ends a text, so the ids of both count. */
export async function readGenerationSettings(
  folder: string,
): Promise<z.output<typeof generationSettings>> {
  const settings = await readSettings(folder, 'generation_config.json', generationSettings);
  const model = await readSettings(folder, 'config.json', generationSettings);
  const stopIds = [settings, model].flatMap(({ eos_token_id: ids }) => ids ?? []);
  return { ...settings, eos_token_id: [...new Set(stopIds)] };
}
