import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { migrate } from '../base/database';
import type { DamageReport } from '../protocol/models';
import { parseManifest } from '../store/manifest';
import { Store } from '../store/store';

/** What this machine knows of a model, so that it can be listed without its drives. */
export interface ModelRecord {
  store: Store;
  /** False while its folders are being made or deleted: after a crash then, they are deleted. */
  wanted: boolean;
  paused: boolean;
  maxBytesPerSecond: number;
  damage: DamageReport | null;
}

interface Row {
  name: string;
  manifest: string;
  locations: string;
  wanted: number;
  paused: number;
  max_bytes_per_second: number;
  damage: string;
}

export class Registry {
  constructor(private readonly database: DatabaseSyncInstance) {
    migrate(database, 'models', [
      `CREATE TABLE models (
        name TEXT PRIMARY KEY,
        manifest TEXT NOT NULL,
        locations TEXT NOT NULL,
        wanted INTEGER NOT NULL,
        paused INTEGER NOT NULL,
        max_bytes_per_second REAL NOT NULL,
        damage TEXT NOT NULL
      )`,
    ]);
  }

  load(): Map<string, ModelRecord> {
    const rows = this.database.prepare('SELECT * FROM models').all() as unknown as Row[];
    return new Map(rows.map((row) => [row.name, recordOf(row)]));
  }

  save(name: string, { store, wanted, paused, maxBytesPerSecond, damage }: ModelRecord): void {
    this.database
      .prepare('REPLACE INTO models VALUES (?, ?, ?, ?, ?, ?, ?)')
      .run(
        name,
        JSON.stringify(store.manifest),
        JSON.stringify([...store.locations]),
        Number(wanted),
        Number(paused),
        maxBytesPerSecond,
        JSON.stringify(damage),
      );
  }

  delete(name: string): void {
    this.database.prepare('DELETE FROM models WHERE name = ?').run(name);
  }
}

function recordOf(row: Row): ModelRecord {
  const locations = new Map(JSON.parse(row.locations) as [string, string][]);
  return {
    store: new Store(parseManifest(row.manifest, 'the data folder')!, locations),
    wanted: row.wanted === 1,
    paused: row.paused === 1,
    maxBytesPerSecond: row.max_bytes_per_second,
    damage: JSON.parse(row.damage) as DamageReport | null,
  };
}

export function newRecord(store: Store): ModelRecord {
  return { store, wanted: true, paused: false, maxBytesPerSecond: 0, damage: null };
}
