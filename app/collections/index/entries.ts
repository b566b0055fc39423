import type { Statements } from '../../base/statements';
import type { Catalogue, Entry } from '../../protocol/collections';
import { addPassage, indexed } from './passages';

export interface UnstudiedDocument {
  file: string;
  /** Of its text. */
  hash: string;
  text: string;
}

export interface StudyLimits {
  documents: number;
  bytesEach: number;
  bytes: number;
}

const GAP = '\n\n[…]\n\n';

function entryText({ title, summary, keywords, questions }: Entry): string {
  return [title, summary, keywords.join(', '), ...questions].join('\n');
}

/** Makes each entry searchable under every file that has its text. */
export function indexEntries(sql: Statements): void {
  const waiting = sql.all<{ id: number; path: string; entry: string }>(
    `SELECT id, path, entry FROM files JOIN entries USING (hash)
     WHERE NOT EXISTS (SELECT 1 FROM passages WHERE file = files.id AND is_entry = 1)`,
  );
  for (const { id, path, entry } of waiting) {
    const text = entryText(JSON.parse(entry) as Entry);
    addPassage(sql, id, indexed(path, { page: null, heading: null, text }), true);
  }
}

/** An entry for a text that has changed or gone meanwhile is dropped. */
export function storeEntries(sql: Statements, entries: { hash: string; entry: Entry }[]): void {
  for (const { hash, entry } of entries) {
    sql.run(
      'INSERT OR IGNORE INTO entries SELECT hash, ? FROM files WHERE hash = ? LIMIT 1',
      JSON.stringify(entry),
      hash,
    );
  }
  indexEntries(sql);
}

/** All of a short document. Of a long one, passages spread evenly from the first on. */
function excerpt(passages: string[], limit: number): string {
  const sizes = passages.map((text) => Buffer.byteLength(text));
  if (sizes.reduce((total, size) => total + size + 2, 0) <= limit) return passages.join('\n\n');
  const longest = sizes.reduce((most, size) => Math.max(most, size));
  const count = Math.min(passages.length, Math.floor(limit / (longest + Buffer.byteLength(GAP))));
  if (count === 0) return Buffer.from(passages[0]!).toString('utf8', 0, limit);
  const chosen = (_: unknown, at: number): string =>
    passages[Math.floor((at * passages.length) / count)]!;
  return Array.from({ length: count }, chosen).join(GAP);
}

/** Copies of one text count once. */
export function unstudied(sql: Statements, limits: StudyLimits): UnstudiedDocument[] {
  const files = sql.all<{ id: number; file: string; hash: string }>(
    `SELECT id, min(path) AS file, hash FROM files
     WHERE hash NOT NULL AND hash NOT IN (SELECT hash FROM entries) GROUP BY hash ORDER BY file LIMIT ?`,
    limits.documents,
  );
  const documents: UnstudiedDocument[] = [];
  let room = limits.bytes;
  for (const { id, file, hash } of files) {
    const passages = sql.all<{ text: string }>(
      'SELECT text FROM passages WHERE file = ? AND is_entry = 0 ORDER BY id',
      id,
    );
    const text = excerpt(
      passages.map((passage) => passage.text),
      limits.bytesEach,
    );
    if ((room -= Buffer.byteLength(text)) < 0) break;
    documents.push({ file, hash, text });
  }
  return documents;
}

export interface CataloguePage {
  filter: string;
  offset: number;
  limit: number;
}

export function catalogue(sql: Statements, { filter, offset, limit }: CataloguePage): Catalogue {
  const folded = (text: string): string => text.normalize().toLowerCase();
  const wanted = folded(filter.trim());
  const matching = sql
    .all<{ file: string; entry: string | null }>(
      `SELECT path AS file, entry FROM files LEFT JOIN entries USING (hash)
       WHERE hash NOT NULL ORDER BY path`,
    )
    .map(({ file, entry }) => ({ file, entry: JSON.parse(entry ?? 'null') as Entry | null }))
    .filter(({ file, entry }) =>
      folded(`${file}\n${entry ? entryText(entry) : ''}`).includes(wanted),
    );
  return { count: matching.length, documents: matching.slice(offset, offset + limit) };
}
