import { open, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { isObject } from '../base/json';
import { describeSource, type CheckpointSource } from './source';

const FORMATS = {
  gguf: 'in GGUF, the format of llama.cpp, Ollama and LM Studio',
  mlx: "converted for Apple's MLX",
};
type Format = keyof typeof FORMATS;

const MAKERS: [name: RegExp, owner: string][] = [
  [/^kimi/i, 'moonshotai'],
  [/^deepseek/i, 'deepseek-ai'],
  [/^qwen/i, 'Qwen'],
  [/^(meta-)?llama-\d/i, 'meta-llama'],
  [/^granite/i, 'ibm-granite'],
  [/^smollm/i, 'HuggingFaceTB'],
];

/** What converters add to a model's name, such as `-UD-Q4_K_XL-00001-of-00009.gguf` or `-4bit`. */
const SUFFIX = /[-._](gguf|mlx|ud|[it]?q\d|b?fp?(16|32)|mxfp\d|\d+-?bit|\d{5}-of)(?![a-z]).*$/i;
const MAX_CARD_BYTES = 1e6;

/** A model card names the release. Failing that, a converted model is named after it. */
function releaseOf(name: string, card: string): string {
  const base = /^base_model:\s*(?:- *)?["']?([\w.-]+\/[\w.-]+)/m.exec(card)?.[1];
  if (base) return `${base}, which it was made from`;
  const model = name.replace(SUFFIX, '').replace(/^[\w-]+?_(?=[a-z])/i, '');
  const owner = MAKERS.find(([pattern]) => pattern.test(model))?.[1];
  return owner
    ? `the release that it was made from, probably ${owner}/${model}`
    : 'the release that it was made from, which its page on the Hub names as its base model';
}

export function conversionError(where: string, format: Format, name: string, card = ''): Error {
  return new Error(
    `${where} is a model ${FORMATS[format]}. Tributary runs models as their makers released ` +
      `them, in safetensors. Instead, install ${releaseOf(name, card)}.`,
  );
}

/** Ollama's files have no extension. */
async function startsAsGguf(path: string): Promise<boolean> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(4), 0, 4, 0).finally(() => file.close());
  return buffer.toString('latin1') === 'GGUF';
}

/** Explains a file that was given in place of a model's folder. */
export async function refuseFile(path: string): Promise<void> {
  if (!(await stat(path)).isFile()) return;
  if (/\.gguf$/i.test(path) || (await startsAsGguf(path))) {
    throw conversionError(path, 'gguf', basename(path));
  }
  throw new Error(`${path} is not a folder. Choose the folder that holds the model's config.json.`);
}

/**
 * Explains a source that was converted for another program. `config` is its config.json, if it has
 * one. MLX's copies that are not quantised pass, as some have the released tensors.
 */
export async function refuseConversion(
  source: CheckpointSource,
  config: unknown,
  signal: AbortSignal,
): Promise<void> {
  const where = describeSource(source.origin);
  const find = (pattern: RegExp): string | undefined =>
    [...source.files.keys()].find((name) => pattern.test(name));
  const hasShards = find(/\.safetensors$/) !== undefined;
  // A large GGUF release keeps its files in folders, and has only its name to show.
  const gguf = hasShards
    ? undefined
    : (find(/^(?!mmproj|\.).*\.gguf$/i) ?? /[^/]*-gguf$/i.exec(where)?.[0]);
  const isMlx = hasShards
    ? isObject(config) && isObject(config.quantization) && 'bits' in config.quantization
    : find(/^weights.*\.npz$/) !== undefined;
  if (!gguf && !isMlx) return;
  const hasCard = (source.files.get('README.md') ?? Infinity) < MAX_CARD_BYTES;
  const card = hasCard ? String(await source.read('README.md', signal)) : '';
  const name = /models--[^/]+?--([^/]+)\/snapshots\//.exec(where)?.[1] ?? basename(where);
  throw conversionError(where, gguf ? 'gguf' : 'mlx', gguf ?? name, card);
}
