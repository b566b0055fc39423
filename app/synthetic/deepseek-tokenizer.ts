import { range } from '../base/numbers';
import { word } from './tokenizer';

const SPECIAL = ['<｜begin▁of▁sentence｜>', '<｜end▁of▁sentence｜>'];
/** As in the release, these come last and are not flagged special. */
const MARKERS = ['<｜User｜>', '<｜Assistant｜>', '<think>', '</think>', '｜DSML｜'];
/** A byte-level tokenizer spells each byte as one of these. */
const BYTE_LETTERS = range(324)
  .filter((point) => (point > 32 && point < 127) || (point > 160 && point !== 173))
  .map((point) => String.fromCodePoint(point));
/** The first word of two letters. */
const FIRST_WORD = 27;

/** A tokenizer in DeepSeek V4's form, by file name. Text encodes to single bytes. */
export function deepSeekTokenizerFiles(vocabulary: number): Record<string, string> {
  const words = vocabulary - SPECIAL.length - BYTE_LETTERS.length - MARKERS.length;
  if (words < 0) {
    throw new Error(`A vocabulary of ${vocabulary} has no room for every byte and control token.`);
  }
  const spellings = [
    ...SPECIAL,
    ...BYTE_LETTERS,
    ...range(words).map((number) => word(FIRST_WORD + number).replaceAll(' ', 'Ġ')),
    ...MARKERS,
  ];
  const added = [...SPECIAL, ...MARKERS].map((content) => ({
    id: spellings.indexOf(content),
    content,
    special: SPECIAL.includes(content),
    single_word: false,
    lstrip: false,
    rstrip: false,
    normalized: false,
  }));
  const bytes = {
    type: 'ByteLevel',
    add_prefix_space: false,
    trim_offsets: true,
    use_regex: false,
  };
  const vocab = Object.fromEntries(spellings.map((spelling, id) => [spelling, id]));
  return {
    'tokenizer.json': JSON.stringify({
      version: '1.0',
      added_tokens: added,
      pre_tokenizer: bytes,
      decoder: bytes,
      model: { type: 'BPE', vocab, merges: [] },
    }),
  };
}
