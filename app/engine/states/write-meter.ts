import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { migrate } from '../../base/database';

/** Spares the SSD that holds the data folder. */
export const DAILY_LIMIT_BYTES = 500e9;
/** Jobs stop short of the limit, so that a night's work leaves the day's chats their states. */
const JOB_SHARE = 0.9;

/** Counts the bytes of state written on each local day. */
export class WriteMeter {
  constructor(private readonly database: DatabaseSyncInstance) {
    migrate(database, 'state writes', [
      'CREATE TABLE state_writes (day TEXT PRIMARY KEY, bytes INTEGER NOT NULL)',
    ]);
  }

  today(): number {
    const row = this.database.prepare('SELECT bytes FROM state_writes WHERE day = ?').get(day()) as
      { bytes: number } | undefined;
    return row?.bytes ?? 0;
  }

  allows(bytes: number, forJob: boolean): boolean {
    return this.today() + bytes <= DAILY_LIMIT_BYTES * (forJob ? JOB_SHARE : 1);
  }

  add(bytes: number): void {
    this.database
      .prepare('REPLACE INTO state_writes VALUES (?, ?)')
      .run(day(), this.today() + bytes);
  }
}

function day(): string {
  return new Date().toDateString();
}
