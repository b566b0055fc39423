import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LENGTH_BYTES } from '../../checkpoint/safetensors';
import { decoderFolder } from '../../text/testing/decoders';

const CALL = '{"name":"weather","arguments":{"city":"Oslo"}}';

/** Each token is followed by the next. The template ends a prompt with the first of a script. */
const SCRIPTS = [
  [
    '?',
    '<think>',
    'Look',
    'Ġoutside.',
    '</think>',
    '<tool_call>',
    CALL,
    '</tool_call>',
    '<|im_end|>',
  ],
  ['!', 'ItĠis', 'Ġsunny.', '<|im_end|>'],
];
const TEMPLATE = `{{ tools | tojson if tools else '' }}
{%- for message in messages %}
  {{- '<|im_start|>' + ('?' if message.role == 'assistant' else '') + message.content + '<|im_end|>' }}
{%- endfor %}
{%- if add_generation_prompt %}<|im_start|>{{ '!' if messages[-1].role == 'tool' else '?' }}{% endif %}`;
const FLOAT16 = { one: 0x3c00, eight: 0x4800 };

/** Gives the scripts' words the ids of the merged tokens, and returns every token's id. */
function rewriteTokenizer(path: string): Record<string, number> {
  const tokenizer = JSON.parse(readFileSync(path, 'utf8'));
  const { vocab } = tokenizer.model;
  const added = Object.fromEntries(tokenizer.added_tokens.map(({ content, id }) => [content, id]));
  const merged = Object.keys(vocab).filter((token) => token.length > 1);
  for (const word of SCRIPTS.flat().filter((token) => !(token in vocab || token in added))) {
    const replaced = merged.pop()!;
    vocab[word] = vocab[replaced];
    Reflect.deleteProperty(vocab, replaced);
  }
  tokenizer.model.merges = [];
  writeFileSync(path, JSON.stringify(tokenizer));
  return { ...vocab, ...added };
}

/**
 * A Qwen3 whose layers add nothing, so that its embeddings and head alone pick each token. Asked
 * anything, it reasons and calls `weather`. Given the tool's result, it says "It is sunny."
 */
export function writeScriptedModel(folder: string): string {
  cpSync(decoderFolder('qwen3'), folder, { recursive: true });
  writeFileSync(join(folder, 'chat_template.jinja'), TEMPLATE);
  const ids = rewriteTokenizer(join(folder, 'tokenizer.json'));
  const weights = readFileSync(join(folder, 'model.safetensors'));
  const dataStart = LENGTH_BYTES + weights.readUInt32LE();
  const header = JSON.parse(weights.toString('utf8', LENGTH_BYTES, dataStart));
  const set = (tensor: string, row: number, column: number, value: number) => {
    const { shape, data_offsets: offsets } = header[tensor];
    weights.writeUInt16LE(value, dataStart + offsets[0] + 2 * (row * shape.at(-1) + column));
  };
  weights.fill(0, dataStart);
  const pairs = SCRIPTS.flatMap((script) => script.slice(1).map((next, at) => [script[at], next]));
  pairs.forEach(([token, next], column) => {
    set('model.embed_tokens.weight', ids[token], column, FLOAT16.one);
    set('model.norm.weight', 0, column, FLOAT16.one);
    set('lm_head.weight', ids[next], column, FLOAT16.eight);
  });
  writeFileSync(join(folder, 'model.safetensors'), weights);
  return folder;
}
