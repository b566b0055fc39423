import type { Statements } from '../../base/statements';
import { factOf, setFacts } from './database';
import { headedText } from './passages';

/** A vector has the length 1, and is stored as 16-bit fractions. */
const ONE = 32767;

export interface Unembedded {
  id: number;
  key: string;
  text: string;
}

export interface Embedded {
  key: string;
  vector: Float32Array;
}

/** Drops the vectors of any other model. Returns how many are then missing. */
export function beginEmbedding(sql: Statements, embedder: string): number {
  if (factOf(sql, 'embedder') !== embedder) {
    sql.run('DELETE FROM vectors');
    setFacts(sql, { embedder });
  }
  return sql.all<{ count: number }>(
    'SELECT count(DISTINCT key) AS count FROM passages WHERE key NOT IN (SELECT key FROM vectors)',
  )[0]!.count;
}

/** The next few after the passage `after`. */
export function unembedded(sql: Statements, after: number, limit: number): Unembedded[] {
  const rows = sql.all<Unembedded & { heading: string | null }>(
    `SELECT id, key, heading, text FROM passages
     WHERE id > ? AND key NOT IN (SELECT key FROM vectors) ORDER BY id LIMIT ?`,
    after,
    limit,
  );
  return rows.map((row) => ({ id: row.id, key: row.key, text: headedText(row) }));
}

export function storeVectors(sql: Statements, vectors: Embedded[]): void {
  for (const { key, vector } of vectors) {
    const fractions = Int16Array.from(vector, (value) => Math.round(value * ONE));
    sql.run(
      'INSERT OR IGNORE INTO vectors (key, vector) SELECT key, ? FROM passages WHERE key = ? LIMIT 1',
      new Uint8Array(fractions.buffer),
      key,
    );
  }
}

/** The vectors of the index that was searched last. An id is never used twice. */
let held: { index: string; lastId: number; vectors: Map<string, Int16Array> } | undefined;

function vectorsOf(sql: Statements, index: string): Map<string, Int16Array> {
  const [kept] = sql.all<{ count: number }>(
    'SELECT count(*) AS count FROM vectors WHERE id <= ?',
    held?.lastId ?? 0,
  );
  if (held?.index !== index || held.vectors.size !== kept!.count) {
    held = { index, lastId: 0, vectors: new Map() };
  }
  const added = sql.all<{ id: number; key: string; vector: Uint8Array }>(
    'SELECT id, key, vector FROM vectors WHERE id > ? ORDER BY id',
    held.lastId,
  );
  for (const { id, key, vector } of added) {
    held.vectors.set(key, new Int16Array(vector.buffer, vector.byteOffset, vector.length / 2));
    held.lastId = id;
  }
  return held.vectors;
}

/** A query, as one embedding model has understood it. */
export interface Meaning {
  embedder: string;
  vector: Float32Array;
  /** That model's cosine for texts on different subjects. */
  unrelated: number;
}

/** By passage key: 0 for a text on another subject, and 1 for the query itself. */
export function matchMeaning(
  sql: Statements,
  index: string,
  meaning: Meaning,
): Map<string, number> {
  const { embedder, vector: query, unrelated } = meaning;
  const closeness = new Map<string, number>();
  if (factOf(sql, 'embedder') !== embedder) return closeness;
  for (const [key, vector] of vectorsOf(sql, index)) {
    let product = 0;
    for (let at = 0; at < query.length; at++) product += query[at]! * vector[at]!;
    closeness.set(key, (product / ONE - unrelated) / (1 - unrelated));
  }
  return closeness;
}
