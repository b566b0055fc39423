/**
 * The lengths of match that are looked for. Shorter ones predict badly, and longer ones no better.
 */
const MIN_MATCH = 2;
const MAX_MATCH = 16;

export interface Lookup {
  tokens: number[];
  /** How many tokens before them are the same as the last ones. */
  matched: number;
}

/** What followed the longest, and then the latest, earlier occurrence of the last tokens. */
export function lookUp(tokens: readonly number[], count: number): Lookup {
  const last = tokens.length - 1;
  let matched = MIN_MATCH - 1;
  let start = -1;
  for (let end = last - 1; end >= 0 && matched < MAX_MATCH; end--) {
    let length = 0;
    while (length < MAX_MATCH && length <= end && tokens[end - length] === tokens[last - length]) {
      length++;
    }
    if (length > matched) [matched, start] = [length, end + 1];
  }
  if (start < 0) return { tokens: [], matched: 0 };
  // A match that runs into the end is a repetition, which goes on with its own period.
  const period = tokens.length - start;
  const following = Array.from({ length: count }, (_, index) => tokens[start + (index % period)]!);
  return { tokens: following, matched };
}
