import type { CallNotation } from '../model-text';
import type { Tokenizer } from '../tokenizer';

/** A notation as text, in which control tokens are spelled out. */
interface Spelling {
  start: string;
  /** Whether `start` opens a call only at the very beginning of a reply. */
  onlyFirst?: boolean;
  /** What stands before the name, in the first call and in each later one. */
  beforeName: [first: string, later: string | null];
  argumentsKey: string;
  after: string;
  tail: string;
  end: string;
}

const TAGS: Spelling = {
  start: '<tool_call>',
  beforeName: ['\n{"name": ', '\n<tool_call>\n{"name": '],
  argumentsKey: 'arguments',
  after: '}\n',
  tail: '</tool_call>',
  end: '',
};
const SPELLED_TAGS: Spelling = {
  ...TAGS,
  start: '<tool_call',
  beforeName: ['>\n{"name": ', TAGS.beforeName[1]],
};
const LIST: Spelling = {
  start: '<|tool_call|>',
  beforeName: ['[{"name": ', ', {"name": '],
  argumentsKey: 'arguments',
  after: '}',
  tail: '',
  end: ']',
};
const LLAMA: Spelling = {
  start: '<|python_tag|>',
  beforeName: ['{"name": ', null],
  argumentsKey: 'parameters',
  after: '}',
  tail: '',
  end: '',
};

/**
 * Each family's notation, then the one that it writes without its control token. That one's start
 * ends on a word, because only there is a token sure to end.
 */
const FAMILIES: Spelling[][] = [
  [TAGS],
  [LIST, { ...LIST, start: '<tool_call', beforeName: ['>[{"name": ', ', {"name": '] }],
  [LLAMA, { ...LLAMA, start: '{"name', onlyFirst: true, beforeName: ['": ', null] }],
];

async function encodeNotation(spelling: Spelling, tokenizer: Tokenizer): Promise<CallNotation> {
  const { start, onlyFirst, beforeName, argumentsKey, after, tail, end } = spelling;
  const control = tokenizer.control.get(start);
  const encode = (text: string): Promise<number[]> => tokenizer.encode([text]);
  return {
    start: await encode(start),
    hasBegun(ids) {
      if (control !== undefined) return ids.at(-1) === control;
      if (onlyFirst && ids.length > 2 * start.length) return false;
      const bytes = ids.slice(onlyFirst ? 0 : -start.length).map(tokenizer.bytesOf);
      const text = Buffer.concat(bytes).toString();
      return onlyFirst ? text.trimStart() === start : text.endsWith(start);
    },
    async head(name, index) {
      const before = beforeName[index === 0 ? 0 : 1];
      if (before === null) return null;
      return encode(`${before}${tokenizer.guard(JSON.stringify(name))}, "${argumentsKey}":`);
    },
    margins: [' ', after],
    tail: await encode(tail),
    end: await encode(end),
  };
}

/** Chosen by the control token that the model has for calls. */
export function findCallNotations(tokenizer: Tokenizer): Promise<CallNotation[]> {
  const family = FAMILIES.find(([main]) => tokenizer.control.has(main!.start)) ?? [SPELLED_TAGS];
  return Promise.all(family.map((spelling) => encodeNotation(spelling, tokenizer)));
}
