import type { DatabaseSyncInstance, StatementSyncInstance } from '@photostructure/sqlite';
import { transaction } from './database';

type Value = string | number | Uint8Array | null;

/** Prepares each statement once: they run for every token and for each of 50,000 requests. */
export class Statements {
  private readonly prepared = new Map<string, StatementSyncInstance>();

  constructor(private readonly database: DatabaseSyncInstance) {}

  /** Returns how many rows changed. */
  run(sql: string, ...values: Value[]): number {
    return Number(this.statement(sql).run(...values).changes);
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.statement(sql).all(...values) as Row[];
  }

  transaction<Result>(work: () => Result): Result {
    return transaction(this.database, work);
  }

  private statement(sql: string): StatementSyncInstance {
    if (!this.prepared.has(sql)) this.prepared.set(sql, this.database.prepare(sql));
    return this.prepared.get(sql)!;
  }
}
