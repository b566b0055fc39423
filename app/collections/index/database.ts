import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';
import { Statements } from '../../base/statements';

/** Step n makes version n + 1; only ever append steps. */
const SCHEMA = [
  `CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
   CREATE TABLE files (
     id INTEGER PRIMARY KEY,
     path TEXT NOT NULL UNIQUE,
     stamp TEXT NOT NULL,
     mounted INTEGER NOT NULL,
     skipped TEXT NOT NULL,
     -- Of its text. Null if it has given none.
     hash TEXT
   );
   CREATE INDEX files_by_hash ON files (hash);
   CREATE TABLE passages (
     id INTEGER PRIMARY KEY,
     file INTEGER NOT NULL,
     -- 1 for the document's catalogue entry, which is searched but never shown as its text.
     is_entry INTEGER NOT NULL,
     key TEXT NOT NULL,
     page INTEGER,
     heading TEXT,
     text TEXT NOT NULL
   );
   CREATE INDEX passages_by_file ON passages (file, is_entry);
   CREATE INDEX passages_by_key ON passages (key, is_entry);
   CREATE VIRTUAL TABLE words USING fts5(
     terms, content = '', contentless_delete = 1, tokenize = 'porter ascii'
   );
   -- These two go by content, so that they outlast a file's new name or an edit elsewhere in it.
   CREATE TABLE vectors (
     id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, vector BLOB NOT NULL
   );
   CREATE TABLE entries (hash TEXT PRIMARY KEY, entry TEXT NOT NULL);`,
];

const BUSY_MS = 60_000;

function versionOf(database: DatabaseSyncInstance): number {
  return (database.prepare('PRAGMA user_version').get() as { user_version: number }).user_version;
}

function bringUpToDate(database: DatabaseSyncInstance): void {
  database.exec('PRAGMA journal_mode = WAL; BEGIN IMMEDIATE');
  const version = versionOf(database);
  if (version > SCHEMA.length) throw new Error('it was written by a newer Tributary');
  database.exec(
    `${SCHEMA.slice(version).join(';')}; PRAGMA user_version = ${SCHEMA.length}; COMMIT`,
  );
}

const IN_MEMORY = 'memory:';
let held: { name: string; database: DatabaseSyncInstance; sql: Statements } | undefined;

/** Names an index that is never stored. A thread holds the one that it used last. */
export function memoryIndex(id: string): string {
  return IN_MEMORY + id;
}

function inMemory(name: string): Statements {
  if (held?.name !== name) {
    held?.database.close();
    const database = new DatabaseSync(':memory:');
    bringUpToDate(database);
    held = { name, database, sql: new Statements(database) };
  }
  return held.sql;
}

export function isHeld(name: string): boolean {
  return held?.name === name;
}

/** A collection's index is a database of its own, open only during a task, so it can be unlinked. */
export function withIndex<Result>(path: string, work: (sql: Statements) => Result): Result {
  if (path.startsWith(IN_MEMORY)) return work(inMemory(path));
  const database = new DatabaseSync(path, { timeout: BUSY_MS });
  try {
    database.exec('PRAGMA synchronous = NORMAL; PRAGMA checkpoint_fullfsync = ON');
    if (versionOf(database) !== SCHEMA.length) bringUpToDate(database);
    return work(new Statements(database));
  } finally {
    database.close();
  }
}

interface Facts {
  identity: string;
  updatedAt: number;
  /** The id of the model that made the vectors. */
  embedder: string;
  /** What the last listing could not look into. */
  skipped: string[];
  /** A deleted file's text may still be in free pages. */
  scrubDue: boolean;
}

export function factOf<Name extends keyof Facts>(sql: Statements, name: Name): Facts[Name] | null {
  const [row] = sql.all<{ value: string }>('SELECT value FROM facts WHERE name = ?', name);
  return row ? (JSON.parse(row.value) as Facts[Name]) : null;
}

export function setFacts(sql: Statements, facts: Partial<Facts>): void {
  for (const [name, value] of Object.entries(facts)) {
    sql.run('REPLACE INTO facts VALUES (?, ?)', name, JSON.stringify(value));
  }
}
