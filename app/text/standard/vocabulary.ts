import { Tokenizer } from 'tokenizers';
import type { Vocabulary } from '../vocabulary';

interface ListedToken {
  id: number;
  content: string;
  special: boolean;
  normalized: boolean;
}

interface TokenizerFile {
  added_tokens?: ListedToken[];
  normalizer?: unknown;
  decoder?: unknown;
}

/** Qwen and DeepSeek leave `<think>`, `｜DSML｜` and the like unflagged, although they give structure. */
const isControl = ({ special, content }: ListedToken): boolean =>
  special || /^<.+[>:]$|｜/.test(content);

/** The library looks for control tokens first and normalises afterwards, which takes `guard` out. */
export function readTokenizerJson(json: string, guard: string): Vocabulary {
  const file = JSON.parse(json) as TokenizerFile;
  const listed = file.added_tokens ?? [];
  for (const token of listed.filter(isControl)) token.normalized = false;
  const unguard = { type: 'Replace', pattern: { String: guard }, content: '' };
  const normalizer = { type: 'Sequence', normalizers: [unguard, file.normalizer ?? []].flat() };
  const library = Tokenizer.fromString(
    JSON.stringify({ ...file, normalizer, truncation: null, padding: null }),
  );
  const spellings: string[] = [];
  for (const [spelling, id] of Object.entries(library.getVocab(false))) spellings[id] = spelling;
  const tokens = {
    spellings,
    byteLevel: JSON.stringify(file.decoder ?? null).includes('"ByteLevel"'),
    added: listed.map((token) => ({
      id: token.id,
      content: token.content,
      isControl: isControl(token),
    })),
  };
  return { library, tokens, cut: (text) => [text] };
}
