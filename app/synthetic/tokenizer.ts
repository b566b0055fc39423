import { range } from '../base/numbers';

const BYTES = 256;
/** As in the release, the last ids are kept for control tokens. */
const RESERVED = 256;
const CONTROL_TOKENS = [
  '[BOS]',
  '[EOS]',
  '<|end_of_msg|>',
  '<|open|>',
  '<|close|>',
  '<|sep|>',
] as const;
const LETTERS = ' abcdefghijklmnopqrstuvwxyz';

type ControlIds = Record<(typeof CONTROL_TOKENS)[number], number>;

export function controlIds(vocabulary: number): ControlIds {
  if (vocabulary < BYTES + CONTROL_TOKENS.length) {
    throw new Error(`A vocabulary of ${vocabulary} has no room for every byte and control token.`);
  }
  const first = Math.max(BYTES, vocabulary - RESERVED);
  return Object.fromEntries(CONTROL_TOKENS.map((token, at) => [token, first + at])) as ControlIds;
}

/** Counts through all strings of letters, shortest first. */
export function word(number: number): string {
  const last = LETTERS[number % LETTERS.length]!;
  return number < LETTERS.length ? last : word(Math.floor(number / LETTERS.length) - 1) + last;
}

/** A tokenizer in K3's form, by file name: single bytes, then runs of letters. */
export function tokenizerFiles(vocabulary: number): Record<string, string> {
  const control = controlIds(vocabulary);
  const lines = range(control['[BOS]']).map((rank) => {
    const token = rank < BYTES ? Buffer.of(rank) : Buffer.from(word(rank - BYTES + LETTERS.length));
    return `${token.toString('base64')} ${rank}\n`;
  });
  const added = Object.entries(control).map(
    ([content, id]) => [id, { content, special: true }] as const,
  );
  return {
    'tiktoken.model': lines.join(''),
    'tokenizer_config.json': JSON.stringify({
      added_tokens_decoder: Object.fromEntries(added),
      bos_token: '[BOS]',
      eos_token: '[EOS]',
      tokenizer_class: 'TikTokenTokenizer',
    }),
    'generation_config.json': JSON.stringify({ eos_token_id: control['<|end_of_msg|>'] }),
  };
}
