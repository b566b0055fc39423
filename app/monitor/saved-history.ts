import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { migrate } from '../base/database';
import { History, type SamplesByRange } from './history';

const MIGRATIONS = [
  'CREATE TABLE monitor_history (id INTEGER PRIMARY KEY, model TEXT NOT NULL, ranges TEXT NOT NULL)',
];

/** `model` is the last that was loaded, whose drives the charts go on showing. */
export function loadHistory(
  database: DatabaseSyncInstance,
  time: number,
): { history: History; model?: string } {
  migrate(database, 'monitor', MIGRATIONS);
  const sql = 'SELECT model, ranges FROM monitor_history WHERE json_valid(ranges)';
  const row = database.prepare(sql).get() as { model: string; ranges: string } | undefined;
  const earlier = row && (JSON.parse(row.ranges) as SamplesByRange);
  return { history: new History(time, earlier), model: row?.model };
}

export function saveHistory(
  database: DatabaseSyncInstance,
  { ranges }: History,
  model: string,
): void {
  database
    .prepare('REPLACE INTO monitor_history VALUES (1, ?, ?)')
    .run(model, JSON.stringify(ranges));
}
