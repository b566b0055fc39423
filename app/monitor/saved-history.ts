import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { migrate } from '../base/database';
import { History, type SamplesByRange } from './history';

/** A change to a sample's fields needs a step that empties this table. */
const MIGRATIONS = ['CREATE TABLE monitor_history (id INTEGER PRIMARY KEY, ranges TEXT NOT NULL)'];

export function loadHistory(database: DatabaseSyncInstance, time: number): History {
  migrate(database, 'monitor', MIGRATIONS);
  const row = database
    .prepare('SELECT ranges FROM monitor_history WHERE json_valid(ranges)')
    .get() as { ranges: string } | undefined;
  return new History(time, row && (JSON.parse(row.ranges) as SamplesByRange));
}

export function saveHistory(database: DatabaseSyncInstance, { ranges }: History): void {
  database.prepare('REPLACE INTO monitor_history VALUES (1, ?)').run(JSON.stringify(ranges));
}
