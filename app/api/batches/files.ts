import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { createWriteStream, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import prettyBytes from 'pretty-bytes';
import type { HostContext } from '../../base/context';
import { migrate } from '../../base/database';
import { ApiError, notFound } from '../errors';

/** Of all uploads together, since they stay until a client deletes them. */
export const MAX_UPLOADED_BYTES = 5e9;

export interface StoredFile {
  id: string;
  filename: string;
  bytes: number;
  createdAt: number;
  /** The job whose results it holds; null for an upload. */
  job: string | null;
  /** The row stays, so that deleted results are not written again and a listing can go on. */
  deleted: 0 | 1;
}

/** Uploaded batch inputs and finished jobs' results. None expires. */
export class Files {
  private readonly database: DatabaseSyncInstance;
  private readonly folder: string;
  /** Of the uploads that are still coming. */
  private arrivingBytes = 0;

  constructor({ database, home }: HostContext) {
    this.database = database;
    this.folder = join(home, 'api-files');
    migrate(database, 'api_files', [
      `CREATE TABLE api_files (
        id TEXT PRIMARY KEY,
        filename TEXT NOT NULL,
        bytes INTEGER NOT NULL,
        created_at INTEGER NOT NULL,
        job TEXT,
        deleted INTEGER NOT NULL DEFAULT 0
      )`,
    ]);
    this.sweep();
  }

  pathOf(id: string): string {
    return join(this.folder, id);
  }

  /** Newest first, with the deleted ones. */
  all(): StoredFile[] {
    return this.select('true ORDER BY rowid DESC');
  }

  find(id: string): StoredFile | undefined {
    return this.select('id = ?', id)[0];
  }

  get(id: string, field?: string): StoredFile {
    const file = this.find(id);
    if (!file || file.deleted) throw notFound('file', id, field);
    return file;
  }

  /** The file exists only once all of its content has come without an error. */
  async add(
    { id, filename, job }: Pick<StoredFile, 'id' | 'filename' | 'job'>,
    content: AsyncIterable<Buffer | string>,
  ): Promise<StoredFile> {
    const target = createWriteStream(this.pathOf(id), { flush: true });
    try {
      await pipeline(content, target);
      this.database
        .prepare('INSERT INTO api_files VALUES (?, ?, ?, ?, ?, 0)')
        .run(id, filename, target.bytesWritten, Date.now(), job);
    } catch (error) {
      await rm(this.pathOf(id), { force: true });
      throw error;
    }
    return this.get(id);
  }

  /** `add`, within the limit on all uploads. */
  async upload(id: string, filename: string, content: AsyncIterable<Buffer>): Promise<StoredFile> {
    let received = 0;
    const count = (bytes: number): void => {
      received += bytes;
      this.arrivingBytes += bytes;
      this.checkRoom();
    };
    async function* counted(): AsyncGenerator<Buffer> {
      for await (const chunk of content) {
        count(chunk.length);
        yield chunk;
      }
    }
    try {
      return await this.add({ id, filename, job: null }, counted());
    } finally {
      this.arrivingBytes -= received;
    }
  }

  delete(id: string): void {
    this.database.prepare('UPDATE api_files SET deleted = 1 WHERE id = ?').run(id);
    rmSync(this.pathOf(id), { force: true });
  }

  deleteResultsOfDeletedJobs(): void {
    const condition = 'NOT deleted AND job NOT NULL AND job NOT IN (SELECT id FROM batch_jobs)';
    for (const { id } of this.select(condition)) this.delete(id);
  }

  private checkRoom(): void {
    const { stored } = this.database
      .prepare('SELECT total(bytes) AS stored FROM api_files WHERE job IS NULL AND NOT deleted')
      .get() as { stored: number };
    if (stored + this.arrivingBytes <= MAX_UPLOADED_BYTES) return;
    const message =
      `Uploads may take ${prettyBytes(MAX_UPLOADED_BYTES)} in all, and ${prettyBytes(stored)} ` +
      'are stored. Delete some with DELETE /v1/files/ID.';
    throw new ApiError(413, 'uploads_full', message, 'file');
  }

  /** Clears what a crash left behind. */
  private sweep(): void {
    mkdirSync(this.folder, { recursive: true });
    for (const name of readdirSync(this.folder)) {
      if (this.find(name)?.deleted !== 0) rmSync(this.pathOf(name), { recursive: true });
    }
  }

  private select(condition: string, ...values: string[]): StoredFile[] {
    const sql = `SELECT *, created_at AS createdAt FROM api_files WHERE ${condition}`;
    return this.database.prepare(sql).all(...values) as StoredFile[];
  }
}
