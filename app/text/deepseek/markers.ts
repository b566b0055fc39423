import type { Segment, Tokenizer } from '../tokenizer';

export const SPELLINGS = {
  begin: '<｜begin▁of▁sentence｜>',
  end: '<｜end▁of▁sentence｜>',
  user: '<｜User｜>',
  assistant: '<｜Assistant｜>',
  think: '<think>',
  endThink: '</think>',
  /** Stands between the bracket and the name in each tag of a tool call. */
  dsml: '｜DSML｜',
} as const;

export type Markers = Record<keyof typeof SPELLINGS, number>;

export function findMarkers({ control }: Tokenizer, folder: string): Markers {
  const entries = Object.entries(SPELLINGS).map(([name, spelling]) => {
    const id = control.get(spelling);
    if (id === undefined) throw new Error(`The tokenizer in ${folder} has no token ${spelling}.`);
    return [name, id];
  });
  return Object.fromEntries(entries) as Markers;
}

/** For our own fixed text, in which a marker's spelling is that marker. */
export function withMarkers(text: string, markers: Markers): Segment[] {
  const names = Object.keys(SPELLINGS) as (keyof Markers)[];
  const ids = new Map<string, number>(names.map((name) => [SPELLINGS[name], markers[name]]));
  return text
    .split(new RegExp(`(${[...ids.keys()].join('|')})`))
    .map((part) => ids.get(part) ?? part);
}
