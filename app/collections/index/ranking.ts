import type { Statements } from '../../base/statements';
import type { FoundPassage } from '../../protocol/collections';
import type { Passage } from '../../protocol/passages';
import { matchMeaning, type Meaning } from './vectors';
import { matchWords, type WordMatch } from './words';

/** Each way of searching puts forward this many more passages than are asked for. */
const SPARE_CANDIDATES = 100;
/** What closeness in meaning counts for, beside the score by words. */
const MEANING_WEIGHT = 2.5;
/** An entry speaks for a whole document, so a passage that matches as well comes first. */
const ENTRY_WEIGHT = 0.9;

export interface Query {
  index: string;
  /** Left out, only the meaning counts. */
  words?: string;
  meaning?: Meaning;
  limit: number;
}

export interface Ranking {
  passages: FoundPassage[];
  /** Some passages could be found only by their words. */
  partlyEmbedded: boolean;
}

interface Row {
  id: number;
  file: number;
  isEntry: number;
  key: string;
}

type Candidate = Row & Pick<FoundPassage, 'score' | 'fits'>;

const ROWS = 'SELECT id, file, is_entry AS isEntry, key FROM passages';
const byScore = (a: Candidate, b: Candidate): number => b.score - a.score || a.id - b.id;

/** Set on XQuAD, to turn away few questions that have an answer. */
function mayAnswer(coverage: number, closeness: number | undefined): boolean {
  if (closeness === undefined) return coverage >= 0.3;
  return coverage >= 0.6 || closeness + 0.3 * coverage >= 0.4;
}

function best<Key, Match>(
  matches: Map<Key, Match>,
  count: number,
  of: (match: Match) => number,
): Key[] {
  const sorted = [...matches].sort((a, b) => of(b[1]) - of(a[1]));
  return sorted.slice(0, count).map(([key]) => key);
}

/**
 * Adds the two scores. Fusing by rank would lose how sure each is, and a rare name that matches
 * would count for no more than a vague likeness.
 */
export function findPassages(sql: Statements, { index, words, meaning, limit }: Query): Ranking {
  const byWords = words === undefined ? new Map<number, WordMatch>() : matchWords(sql, words);
  const byMeaning = meaning ? matchMeaning(sql, index, meaning) : new Map<string, number>();
  const closest = best(byMeaning, limit + SPARE_CANDIDATES, (closeness) => closeness);
  const nearest = byMeaning.get(closest[0] ?? '') ?? 0;

  function scored(row: Row): Candidate {
    const { score = 0, coverage = 0 } = byWords.get(row.id) ?? {};
    const closeness = byMeaning.get(row.key);
    const fits = mayAnswer(coverage, closeness);
    // One with no vector yet is taken to be as close as its words suggest.
    return { ...row, score: score + MEANING_WEIGHT * (closeness ?? coverage * nearest), fits };
  }

  const rows = sql.all<Row>(
    `${ROWS} WHERE id IN (SELECT value FROM json_each(?)) OR key IN (SELECT value FROM json_each(?))`,
    JSON.stringify(best(byWords, limit + SPARE_CANDIDATES, ({ score }) => score)),
    JSON.stringify(closest),
  );
  const ranked = rows.map(scored).sort(byScore);
  const found = new Map(ranked.filter((row) => !row.isEntry).map((row) => [row.id, row]));
  // An entry is not the document's own text. It lifts the passage of it that matches best.
  for (const entry of ranked.filter((row) => row.isEntry).slice(0, limit)) {
    const passages = sql.all<Row>(`${ROWS} WHERE file = ? AND is_entry = 0`, entry.file);
    const lifted = passages.map(scored).sort(byScore)[0]!;
    const score = Math.max(lifted.score, ENTRY_WEIGHT * entry.score);
    found.set(lifted.id, { ...lifted, score, fits: lifted.fits || entry.fits });
  }
  const passages = [...found.values()]
    .sort(byScore)
    .slice(0, limit)
    .map(({ id, score, fits }) => ({ ...passageAt(sql, id), score, fits }));
  return { passages, partlyEmbedded: meaning !== undefined && byMeaning.size < countTexts(sql) };
}

function countTexts(sql: Statements): number {
  return sql.all<{ count: number }>('SELECT count(DISTINCT key) AS count FROM passages')[0]!.count;
}

function passageAt(sql: Statements, id: number): Passage {
  return sql.all<Passage>(
    `SELECT path AS file, page, heading, text FROM passages JOIN files ON files.id = file
     WHERE passages.id = ?`,
    id,
  )[0]!;
}
