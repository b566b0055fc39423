import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { HostContext } from '../base/context';
import { migrate } from '../base/database';
import { Statements } from '../base/statements';

const MIGRATIONS = [
  `CREATE TABLE collections (
     id TEXT PRIMARY KEY,
     name TEXT NOT NULL UNIQUE COLLATE NOCASE,
     folder TEXT NOT NULL
   );
   CREATE TRIGGER collection_erased AFTER DELETE ON collections BEGIN
     INSERT OR IGNORE INTO scrub_due VALUES (1);
   END`,
];

export interface Registered {
  id: string;
  name: string;
  folder: string;
}

/** The collections' names and folders. All else of one is in a folder of the data folder. */
export class Registry {
  readonly root: string;
  private readonly sql: Statements;

  constructor({ home, database }: HostContext) {
    migrate(database, 'collections', MIGRATIONS);
    this.sql = new Statements(database);
    // The suffix keeps Spotlight out.
    this.root = join(home, 'collections.noindex');
    mkdirSync(this.root, { recursive: true, mode: 0o700 });
  }

  list(): Registered[] {
    return this.sql.all('SELECT * FROM collections ORDER BY name');
  }

  find(name: string): Registered | undefined {
    return this.sql.all<Registered>('SELECT * FROM collections WHERE name = ?', name)[0];
  }

  add(name: string, folder: string): void {
    this.sql.run('INSERT INTO collections VALUES (?, ?, ?)', randomUUID(), name, folder);
  }

  move(id: string, folder: string): void {
    this.sql.run('UPDATE collections SET folder = ? WHERE id = ?', folder, id);
  }

  remove(id: string): void {
    this.sql.run('DELETE FROM collections WHERE id = ?', id);
  }

  storeOf(id: string): string {
    return join(this.root, id);
  }

  /** Those whose removal was cut short. */
  abandoned(): string[] {
    const ids = new Set(this.list().map(({ id }) => id));
    return readdirSync(this.root).filter((id) => !ids.has(id));
  }

  erase(id: string): void {
    rmSync(this.storeOf(id), { recursive: true, force: true });
  }
}
