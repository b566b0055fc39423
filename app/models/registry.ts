import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { z } from 'zod';
import { migrate } from '../base/database';
import { isDamaged, type DamageReport } from '../protocol/damage';
import { errorMessage } from '../protocol/messages';
import type { UnreadableModel } from '../protocol/models';
import { NewerFormatError, parseManifest } from '../store/manifest';
import { Store } from '../store/store';

/** What this machine knows of a model, so that it can be listed without its drives. */
export interface ModelRecord {
  store: Store;
  /** False while its folders are being made or deleted: after a crash then, they are deleted. */
  wanted: boolean;
  paused: boolean;
  /** For the pending work, or the next if there is none. */
  maxBytesPerSecond: number;
  /** How far the pending work had come when it was halted, which may be past its last commit. */
  reachedBytes: number;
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
  reached_bytes: number;
}

/** The first release kept only the folder. */
const sightingsSchema = z.array(
  z.tuple([
    z.string(),
    z.union([
      z.object({ folder: z.string(), inode: z.number().optional() }).nullable(),
      z.string().transform((folder) => ({ folder })),
    ]),
  ]),
);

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
      'ALTER TABLE models ADD COLUMN reached_bytes REAL NOT NULL DEFAULT 0',
    ]);
  }

  /** A row that can't be read stands in the way of no other, and stays until it is replaced. */
  load(): { records: Map<string, ModelRecord>; unreadable: UnreadableModel[] } {
    const records = new Map<string, ModelRecord>();
    const unreadable: UnreadableModel[] = [];
    for (const row of this.database.prepare('SELECT * FROM models').all() as unknown as Row[]) {
      try {
        records.set(row.name, recordOf(row));
      } catch (error) {
        unreadable.push({ name: row.name, message: explainUnreadable(row.name, error) });
      }
    }
    return { records, unreadable };
  }

  save(name: string, record: ModelRecord): void {
    const { store, wanted, paused, maxBytesPerSecond, damage, reachedBytes } = record;
    this.database
      .prepare('REPLACE INTO models VALUES (?, ?, ?, ?, ?, ?, ?, ?)')
      .run(
        name,
        JSON.stringify(store.manifest),
        JSON.stringify([...store.sightings]),
        Number(wanted),
        Number(paused),
        maxBytesPerSecond,
        JSON.stringify(damage),
        reachedBytes,
      );
  }

  delete(name: string): void {
    this.database.prepare('DELETE FROM models WHERE name = ?').run(name);
  }
}

function explainUnreadable(name: string, error: unknown): string {
  if (error instanceof NewerFormatError) return errorMessage(error);
  return `The data folder's record of ${name} is damaged. Adopt its drives to use it again.`;
}

/** Verify finds it again, so a report that can't be read is no reason to lose the model. */
function damageIn(row: Row): DamageReport | null {
  try {
    const report = JSON.parse(row.damage) as DamageReport | null;
    if (!Array.isArray(report?.drives)) return null;
    // The first release did not count the files that have no copy.
    return report.lostFiles
      ? report
      : { ...report, lostFiles: [], partial: report.drives.some(isDamaged) };
  } catch {
    return null;
  }
}

function recordOf(row: Row): ModelRecord {
  const manifest = parseManifest(row.manifest, row.name);
  if (!manifest) throw new Error('It has no manifest.');
  return {
    store: new Store(manifest, new Map(sightingsSchema.parse(JSON.parse(row.locations)))),
    // Only a plain no may have the model deleted.
    wanted: row.wanted !== 0,
    paused: row.paused === 1,
    // The first release kept a limit after its work had ended.
    maxBytesPerSecond:
      manifest.install || manifest.moving || manifest.rewriting || manifest.addingDrafter
        ? row.max_bytes_per_second
        : 0,
    reachedBytes: row.reached_bytes,
    damage: damageIn(row),
  };
}

export function newRecord(store: Store): ModelRecord {
  return {
    store,
    wanted: true,
    paused: false,
    maxBytesPerSecond: 0,
    reachedBytes: 0,
    damage: null,
  };
}
