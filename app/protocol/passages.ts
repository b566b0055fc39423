import { z } from 'zod';

export const MOST_PASSAGES = 40;

export const passage = z.object({
  /** Relative to the collection's folder. */
  file: z.string().max(4096),
  /** Counts from 1. Only a PDF has pages. */
  page: z.int().positive().nullable(),
  heading: z.string().max(1000).nullable(),
  text: z.string().max(10_000),
});
export type Passage = z.infer<typeof passage>;

export function describePlace({ file, page, heading }: Omit<Passage, 'text'>): string {
  return [file, page && `page ${page}`, heading].filter(Boolean).join(', ');
}

/** A passage in a prompt. Its number is unique in its chat. */
export const givenPassage = passage.extend({
  number: z.int().positive(),
  /** The collection's. Null for a passage of an attached file. */
  folder: z.string().startsWith('/').max(4096).nullable(),
});
export type GivenPassage = z.infer<typeof givenPassage>;

export function labelOf(passage: GivenPassage): string {
  return `[${passage.number}] ${describePlace(passage).replace(/\s+/g, ' ')}`;
}

export function passageKey({ file, page, text }: Passage): string {
  return JSON.stringify([file, page, text]);
}

/** "[1]", "[1, 3]", "[2-4]" and "【1】". */
export const CITATION = /[[【](\d{1,5}(?: ?[,，、;–-] ?\d{1,5}){0,40})[\]】]/g;
const CODE_OR_LINK = /^ {0,3}(```|~~~)[^]*?(?:^ {0,3}\1|(?![^]))|`[^`\n]*`|\[\d+\]\([^\s)]*\)/gm;

/** The numbers that a citation names, from the text between its brackets. */
export function numbersIn(list: string): number[] {
  return list.split(/[,，、;]/).flatMap((part) => {
    const ends = part.split(/[–-]/).map(Number);
    const span = ends.at(-1)! - ends[0]!;
    const isRange = span > 0 && span < MOST_PASSAGES;
    return isRange ? Array.from({ length: span + 1 }, (_, at) => ends[0]! + at) : ends;
  });
}

/** Those of the given passages that an answer cites. A number that is none of theirs is no source. */
export function citedPassages(answer: string, given: GivenPassage[]): GivenPassage[] {
  if (given.length === 0) return [];
  const citations = [...answer.replace(CODE_OR_LINK, ' ').matchAll(CITATION)];
  const numbers = new Set(citations.flatMap(([, list]) => numbersIn(list!)));
  return given.filter(({ number }) => numbers.has(number));
}

export interface Sources {
  title: string;
  passages: GivenPassage[];
}

/** What to list under an answer: what it cites, or else what its own message gave it. */
export function sourcesOf(
  answer: string,
  own: GivenPassage[],
  earlier: GivenPassage[] = [],
): Sources {
  const cited = citedPassages(answer, [...earlier, ...own]);
  return cited.length > 0
    ? { title: 'Sources', passages: cited }
    : { title: 'Sources given, but not cited', passages: own };
}
