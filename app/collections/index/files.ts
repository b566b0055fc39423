import type { Statements } from '../../base/statements';
import type { Listing } from '../../protocol/batch';
import type { CollectionCounts } from '../../protocol/collections';
import type { FolderChanges, KnownFolder, ListedFile } from '../folder';
import { factOf, setFacts } from './database';
import { indexEntries } from './entries';
import { addPassage, removePassages, type IndexedPassage } from './passages';

export interface FileReading extends ListedFile {
  /** Why it was not read, or not whole. */
  skipped: string;
  /** Without it, what the file gave before is kept. */
  content?: { hash: string; passages: IndexedPassage[] };
}

export function knownFolder(sql: Statements): KnownFolder {
  const files = sql.all<ListedFile>('SELECT path, stamp, mounted FROM files');
  return { identity: factOf(sql, 'identity'), files };
}

export function storeFile(sql: Statements, reading: FileReading): void {
  const { path, stamp, mounted, skipped, content } = reading;
  const [file] = sql.all<{ id: number; hash: string | null }>(
    `INSERT INTO files (path, stamp, mounted, skipped) VALUES (?1, ?2, ?3, ?4)
     ON CONFLICT DO UPDATE SET stamp = ?2, mounted = ?3, skipped = ?4 RETURNING id, hash`,
    path,
    stamp,
    Number(mounted),
    content || !hasText(sql, path) ? skipped : `${skipped}; its earlier text is kept`,
  );
  if (!content || content.hash === file!.hash) return;
  if (file!.hash !== null) removePassages(sql, file!.id);
  const hash = content.passages.length > 0 ? content.hash : null;
  sql.run('UPDATE files SET hash = ? WHERE id = ?', hash, file!.id);
  for (const passage of content.passages) addPassage(sql, file!.id, passage);
}

function hasText(sql: Statements, path: string): boolean {
  return sql.all('SELECT 1 FROM files WHERE path = ? AND hash IS NOT NULL', path).length > 0;
}

/** Comes after the changed files are stored, so that a renamed file keeps its vectors and entry. */
export function finishUpdate(
  sql: Statements,
  { identity, deleted, skipped }: Omit<FolderChanges, 'changed'>,
): void {
  sql.transaction(() => {
    for (const path of deleted) {
      const [file] = sql.all<{ id: number }>('DELETE FROM files WHERE path = ? RETURNING id', path);
      removePassages(sql, file!.id);
    }
    indexEntries(sql);
    sql.run('DELETE FROM vectors WHERE key NOT IN (SELECT key FROM passages)');
    sql.run('DELETE FROM entries WHERE hash NOT IN (SELECT hash FROM files WHERE hash NOT NULL)');
    setFacts(sql, { identity, skipped, updatedAt: Date.now() });
    if (deleted.length > 0) setFacts(sql, { scrubDue: true });
  });
  if (!factOf(sql, 'scrubDue')) return;
  // Until it is merged, the index of words only marks what was deleted.
  sql.run(`INSERT INTO words (words) VALUES ('optimize')`);
  sql.run('VACUUM');
  const [log] = sql.all<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)');
  setFacts(sql, { scrubDue: log!.busy !== 0 });
}

/** Pictures and the like come last, as a hundred of them would hide the one scan. */
export function skippedFiles(sql: Statements, limit: number): Listing {
  const files = sql.all<{ line: string }>(
    `SELECT path || ': ' || skipped AS line FROM files WHERE skipped != ''
     ORDER BY skipped = 'binary', path`,
  );
  const lines = [...(factOf(sql, 'skipped') ?? []), ...files.map(({ line }) => line)];
  return { count: lines.length, first: lines.slice(0, limit) };
}

export function countAll(
  sql: Statements,
  embedder: string | undefined,
): CollectionCounts & { updatedAt: number | null } {
  const [counts] = sql.all<CollectionCounts>(
    `SELECT
       (SELECT count(hash) FROM files) AS documents,
       (SELECT count(*) FROM passages WHERE NOT is_entry) AS passages,
       (SELECT count(*) FROM passages WHERE NOT is_entry AND key IN (SELECT key FROM vectors)) AS embedded,
       (SELECT count(*) FROM files JOIN entries USING (hash)) AS studied,
       (SELECT count(*) FROM files WHERE skipped != '') AS skipped`,
  );
  const skipped = counts!.skipped + (factOf(sql, 'skipped')?.length ?? 0);
  const embedded = factOf(sql, 'embedder') === embedder ? counts!.embedded : 0;
  return { ...counts!, embedded, skipped, updatedAt: factOf(sql, 'updatedAt') };
}
