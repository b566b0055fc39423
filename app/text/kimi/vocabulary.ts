import { Tokenizer } from 'tokenizers';
import { spellBytes } from '../byte-level';
import type { Vocabulary } from '../vocabulary';

const MAX_SLICE = 400_000;
const MAX_RUN = 25_000;

const letter = (classes: string): string => String.raw`[${classes}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]`;
const UPPER = letter(String.raw`\p{Lu}\p{Lt}`);
const LOWER = letter(String.raw`\p{Ll}`);
const LEAD = String.raw`[^\r\n\p{L}\p{N}]?`;
const CONTRACTION = `(?i:'s|'t|'re|'ve|'m|'ll|'d)?`;

const SPLIT_PATTERN = [
  String.raw`[\p{Han}]+`,
  `${LEAD}${UPPER}*${LOWER}+${CONTRACTION}`,
  `${LEAD}${UPPER}+${LOWER}*${CONTRACTION}`,
  String.raw`\p{N}{1,3}`,
  String.raw` ?[^\s\p{L}\p{N}]+[\r\n]*`,
  String.raw`\s*[\r\n]+`,
  String.raw`\s+(?!\S)`,
  String.raw`\s+`,
].join('|');

/** The tokens of a `tiktoken.model` in rank order, spelled a letter to a byte. */
function readTokens(content: string): string[] {
  const tokens = content
    .trimEnd()
    .split(/\r?\n/)
    .map((line, rank) => {
      const [base64, stated] = line.split(' ');
      if (stated !== String(rank)) throw new Error(`line ${rank + 1} is not token ${rank}`);
      return spellBytes(Buffer.from(base64!, 'base64'));
    });
  if (tokens.filter((token) => token.length === 1).length !== 256) {
    throw new Error('some single bytes have no token');
  }
  return tokens;
}

/**
 * The last pair that is joined when a token's own bytes are merged. Bytes merge in the same order
 * wherever they stand, so no other pair ever makes this token, and the table needs no other.
 */
function finalPair(token: string, ranks: Map<string, number>): string | undefined {
  const parts = token.split('');
  const rankAt = (left: number): number => ranks.get(parts[left]! + parts[left + 1]!) ?? Infinity;
  const pairRanks = parts.slice(1).map((_, left) => rankAt(left));
  while (parts.length > 2) {
    const best = Math.min(...pairRanks);
    if (best === Infinity) return undefined;
    const left = pairRanks.indexOf(best);
    parts.splice(left, 2, parts[left]! + parts[left + 1]!);
    pairRanks.splice(left, 1);
    if (left > 0) pairRanks[left - 1] = rankAt(left - 1);
    if (left < pairRanks.length) pairRanks[left] = rankAt(left);
  }
  return parts.length === 2 ? parts.join(' ') : undefined;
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

/** Control tokens are left out: the library would find their spellings in a user's text. */
export function readTiktokenModel(content: string): Vocabulary {
  const tokens = readTokens(content);
  const ranks = new Map(tokens.map((token, rank) => [token, rank]));
  const merges = tokens.flatMap((token) => finalPair(token, ranks) ?? []);
  const library = Tokenizer.fromString(
    JSON.stringify({
      model: { type: 'BPE', ignore_merges: true, vocab: Object.fromEntries(ranks), merges },
      pre_tokenizer: {
        type: 'Sequence',
        pretokenizers: [
          { type: 'Split', pattern: { Regex: SPLIT_PATTERN }, behavior: 'Isolated', invert: false },
          { type: 'ByteLevel', add_prefix_space: false, trim_offsets: false, use_regex: false },
        ],
      },
    }),
  );
  return { library, tokens: { spellings: tokens, byteLevel: true, added: [] }, cut: cutLongInput };
}
