import { COMMON_WORDS } from './common-words';

/** Scripts that put no spaces between words, and Korean, which joins its particles to them. */
const SYLLABIC = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー`;
const UNSPACED = String.raw`\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const RUN = new RegExp(
  String.raw`([${SYLLABIC}]+)|([${UNSPACED}]+)|(?:(?![${SYLLABIC}${UNSPACED}])[\p{L}\p{N}\p{M}])+`,
  'gu',
);
const HAN = /\p{sc=Han}/gu;
const SEMITIC = /^[\p{sc=Arabic}\p{sc=Hebrew}]/u;

/** Accents, Hebrew's and Arabic's vowel points, and the nukta: writers leave them out at will. */
const OPTIONAL_MARKS =
  /[\u0300-\u036f]|[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7]|[\u064b-\u065f\u0670]|\u093c|\u0640/g;
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
const SAME_LETTERS: Record<string, string> = {
  ß: 'ss',
  ς: 'σ',
  ı: 'i',
  ł: 'l',
  ø: 'o',
  đ: 'd',
  æ: 'ae',
  œ: 'oe',
  ة: 'ه',
  ى: 'ي',
  ی: 'ي',
  ک: 'ك',
};
const VARIANTS = new RegExp(`[${Object.keys(SAME_LETTERS).join('')}]`, 'g');
/** Arabic, Persian, Devanagari, Bengali and Thai. Each has its zero at a multiple of 16, or 6 on. */
const DIGITS = /[٠-٩۰-۹๐-๙]|([०-९০-৯])/g;

const ARTICLE = /^(?:[وفبك]?ال|و?لل)(?=..)/;
const ENDING = /(?<=...)[aeiouyаеиоуыэюяьіαεηιουωσ\p{M}]{1,3}$/u;
const STEM_LETTERS = 5;
const WORD_LETTERS = 40;
/** Keeps a part of a word apart from a whole word with the same letters. */
const PART = '·';

function fold(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(INVISIBLE, '')
    .replace(OPTIONAL_MARKS, '')
    .normalize()
    .replace(VARIANTS, (letter) => SAME_LETTERS[letter]!)
    .replace(DIGITS, (digit, indic) => String((digit.charCodeAt(0) % 16) - (indic ? 6 : 0)))
    .replace(/(?<=\d)[,.'’](?=\d{3}(?!\d))/g, '')
    .replace(/(?<=\p{L})-\n(?=\p{L})/gu, '')
    .replace(LINE_IN_WORD, '');
}

/** A PDF's lines end in the middle of such scripts' words. */
const LINE_IN_WORD = new RegExp(
  `(?<=[${SYLLABIC}${UNSPACED}])\n(?=[${SYLLABIC}${UNSPACED}])`,
  'gu',
);

function grams(run: string, length: number): string[] {
  const letters = [...run];
  const count = Math.max(1, letters.length - length + 1);
  return Array.from({ length: count }, (_, at) => letters.slice(at, at + length).join(''));
}

/** A word, and what it shares with its other forms. No dictionary is used, so no language is named. */
function formsOf(whole: string): string[] {
  const word = [...whole].slice(0, WORD_LETTERS).join('');
  if (/\d/.test(word)) return [word, word + PART];
  if (SEMITIC.test(word)) {
    const bare = word.replace(ARTICLE, '');
    return [bare, ...grams(bare, 3).map((gram) => gram + PART)];
  }
  return [word, [...word.replace(ENDING, '')].slice(0, STEM_LETTERS).join('') + PART];
}

function termsOfRun([run, syllabic, unspaced]: RegExpExecArray): string[] {
  if (syllabic) return [...grams(run, 2), ...(run.match(HAN) ?? []).map((sign) => sign + PART)];
  return unspaced ? grams(run, 3) : formsOf(run);
}

/** Most of a text is words that have come before. */
const remembered = new Map<string, string>();
const MOST_REMEMBERED = 50_000;

function joinedTerms(run: RegExpExecArray): string {
  let terms = remembered.get(run[0]);
  if (terms !== undefined) return terms;
  terms = termsOfRun(run).join(' ');
  if (remembered.size >= MOST_REMEMBERED) remembered.clear();
  if (run[0].length <= WORD_LETTERS) remembered.set(run[0], terms);
  return terms;
}

/** What the index holds of a text, parted by spaces. To change it, raise the index's version. */
export function indexedTerms(text: string): string {
  return Array.from(fold(text).matchAll(RUN), joinedTerms).join(' ');
}

const common = new Set(fold(COMMON_WORDS).split(/\s+/));

/** Each term once. Words such as "what" and "the" count only if there are no others. */
export function queryTerms(query: string): string[] {
  const runs = [...fold(query).matchAll(RUN)];
  const telling = runs.filter(([run]) => !common.has(run));
  return [...new Set((telling.length > 0 ? telling : runs).flatMap(termsOfRun))];
}
