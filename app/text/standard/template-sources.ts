import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { readSettings, readTokenizerFile } from '../files';

const TEMPLATE_FILE = 'chat_template.jinja';

/** A model's Jinja, for chats without tools and with them. Most models have one for both. */
export interface TemplateSources {
  plain: string;
  tools: string;
}

const byName = z.union([
  z.string().transform((template): Record<string, string> => ({ default: template })),
  z
    .array(z.object({ name: z.string(), template: z.string() }))
    .transform((list) => Object.fromEntries(list.map(({ name, template }) => [name, template]))),
  z.record(z.string(), z.string()),
]);
const templateField = z.object({ chat_template: byName.nullish() });

async function readNamed(folder: string): Promise<Record<string, string>> {
  if (existsSync(join(folder, TEMPLATE_FILE))) {
    return { default: await readTokenizerFile(folder, TEMPLATE_FILE, String) };
  }
  for (const file of ['tokenizer_config.json', 'chat_template.json']) {
    const { chat_template: named } = await readSettings(folder, file, templateField);
    if (named?.default || named?.tool_use) return named;
  }
  return {};
}

/** Undefined if the model has no template. */
export async function readTemplateSources(folder: string): Promise<TemplateSources | undefined> {
  const { default: usual, tool_use: forTools } = await readNamed(folder);
  const plain = usual || forTools;
  return plain ? { plain, tools: forTools || plain } : undefined;
}
