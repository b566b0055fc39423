import { sumBy } from '../../base/numbers';
import type { Statements } from '../../base/statements';
import { queryTerms } from '../terms';

/** The rarest terms are looked up until they have matched this often; the others would say little. */
const MOST_MATCHES = 15_000;
const MOST_TERMS = 400;

export interface WordMatch {
  /** BM25, scaled so that a passage of average length with each term once has 1. */
  score: number;
  /** The share of the query that it has, rare terms counting for more. */
  coverage: number;
}

/**
 * By passage. FTS5's own BM25 gives no weight to a term that half of the passages have, as most
 * terms of a small collection are, so each term is scored alone and weighed again here.
 */
export function matchWords(sql: Statements, query: string): Map<number, WordMatch> {
  const count = (from: string, ...values: string[]): number =>
    sql.all<{ count: number }>(`SELECT count(*) AS count FROM ${from}`, ...values)[0]!.count;
  const all = count('passages');
  // A term has only letters, digits and marks, and in quotes it is no operator.
  const terms = queryTerms(query)
    .slice(0, MOST_TERMS)
    .map((term) => `"${term}"`)
    .map((phrase) => ({ phrase, rows: count('words WHERE words MATCH ?', phrase) }))
    .sort((a, b) => a.rows - b.rows);
  const used: typeof terms = [];
  for (const term of terms) {
    const matched = sumBy(used, ({ rows }) => rows);
    if (matched === 0 || matched + term.rows <= MOST_MATCHES) used.push(term);
  }

  const odds = (rows: number): number => (all - rows + 0.5) / (rows + 0.5);
  const rarity = (rows: number): number => Math.log(1 + odds(Math.max(1, rows)));
  const total = sumBy(used, ({ rows }) => rarity(rows));
  const matches = new Map<number, WordMatch>();
  for (const { phrase, rows } of used.filter((term) => term.rows > 0)) {
    const weight = rarity(rows) / total;
    const ownWeight = odds(rows) > 1 ? Math.log(odds(rows)) : 1e-6;
    for (const [id, rank] of ranksOf(sql, phrase)) {
      const { score, coverage } = matches.get(id) ?? { score: 0, coverage: 0 };
      matches.set(id, { score: score - (weight * rank) / ownWeight, coverage: coverage + weight });
    }
  }
  return matches;
}

/** As one text, since an object for each row takes several times as long. */
function ranksOf(sql: Statements, phrase: string): [number, number][] {
  const [row] = sql.all<{ ranks: string }>(
    `WITH found AS MATERIALIZED (SELECT rowid AS id, bm25(words) AS rank FROM words WHERE words MATCH ?)
     SELECT json_group_array(json_array(id, rank)) AS ranks FROM found`,
    phrase,
  );
  return JSON.parse(row!.ranks) as [number, number][];
}
