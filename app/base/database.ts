import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';

export function openDatabase(path: string): DatabaseSyncInstance {
  const database = new DatabaseSync(path);
  database.exec(`
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    -- On macOS a plain sync stops at the drive's cache, and a power cut could tear a checkpoint.
    PRAGMA checkpoint_fullfsync = ON;
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS migrations (concept TEXT PRIMARY KEY, version INTEGER NOT NULL);
  `);
  // Triggers add the row when people's text is deleted. Version 0.1 never scrubbed.
  migrate(database, 'scrub', [
    'CREATE TABLE scrub_due (id INTEGER PRIMARY KEY); INSERT INTO scrub_due VALUES (1)',
  ]);
  return database;
}

/** Moves the write-ahead log into the database's own file, and empties it, unless it is being read. */
export function flushDatabase(database: DatabaseSyncInstance): boolean {
  const { busy } = database.prepare('PRAGMA wal_checkpoint(TRUNCATE)').get() as { busy: number };
  return busy === 0;
}

/** Runs `work` whole or not at all. Calls may nest. */
export function transaction<Result>(database: DatabaseSyncInstance, work: () => Result): Result {
  database.exec('SAVEPOINT work');
  try {
    const result = work();
    database.exec('RELEASE work');
    return result;
  } catch (error) {
    // A full disk makes SQLite roll back by itself.
    if (database.isTransaction) database.exec('ROLLBACK TO work; RELEASE work');
    throw error;
  }
}

/** Brings one concept's tables up to date. Step n makes version n + 1; only ever append steps. */
export function migrate(database: DatabaseSyncInstance, concept: string, steps: string[]): void {
  const row = database.prepare('SELECT version FROM migrations WHERE concept = ?').get(concept) as
    { version: number } | undefined;
  const version = row?.version ?? 0;
  if (version > steps.length) {
    throw new Error(`The ${concept} data was written by a newer Tributary. Update the app.`);
  }
  transaction(database, () => {
    for (const step of steps.slice(version)) database.exec(step);
    database.prepare('REPLACE INTO migrations VALUES (?, ?)').run(concept, steps.length);
  });
}
