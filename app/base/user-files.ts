import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { appendFileSync, statSync } from 'node:fs';
import { migrate } from './database';
import { sha256 } from './files';
import { holdsData, keepCopy } from './kept-copies';

/** A path is stored as its hash, since a file's name can say what a job was about. */
const MIGRATIONS = [
  'CREATE TABLE user_files (path TEXT PRIMARY KEY, stamp TEXT NOT NULL, job TEXT) WITHOUT ROWID',
];

function stampOf(path: string): string {
  const { size, mtimeMs } = statSync(path);
  return `${size} ${mtimeMs}`;
}

/**
 * Writes at paths that a command was given, where no dialog has asked "Replace?". It remembers
 * how it left each file, and keeps a copy of any other before replacing it.
 */
export class UserFiles {
  constructor(
    private readonly database: DatabaseSyncInstance,
    private readonly announce: (kept: { path: string; copy: string }) => void,
  ) {
    migrate(database, 'user files', MIGRATIONS);
  }

  /** `job` is the one whose results `write` puts at `path`. */
  async replace<Result>(path: string, write: () => Promise<Result>, job?: string): Promise<Result> {
    if (this.isForeign(path)) this.announce({ path, copy: await keepCopy(path) });
    try {
      return await write();
    } finally {
      this.remember(path, job);
    }
  }

  /** Leaves alone a file that someone else has changed. */
  append(path: string, text: string, job: string): void {
    if (this.isForeign(path)) return;
    appendFileSync(path, text);
    this.remember(path, job);
  }

  /** A deleted job's files are all that is left of it. */
  release(job: string): void {
    this.database.prepare('DELETE FROM user_files WHERE job = ?').run(job);
  }

  private isForeign(path: string): boolean {
    const known = this.database.prepare('SELECT 1 FROM user_files WHERE path = ? AND stamp = ?');
    return holdsData(path) && !known.get(sha256(path), stampOf(path));
  }

  private remember(path: string, job: string | null = null): void {
    if (!holdsData(path)) return;
    const sql = 'REPLACE INTO user_files VALUES (?, ?, ?)';
    this.database.prepare(sql).run(sha256(path), stampOf(path), job);
  }
}
