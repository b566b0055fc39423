import type { DatabaseSyncInstance, StatementSyncInstance } from '@photostructure/sqlite';
import { migrate, transaction } from '../base/database';

export const MIGRATIONS = [
  `CREATE TABLE chat_conversations (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     title TEXT NOT NULL,
     settings TEXT NOT NULL,
     created_at INTEGER NOT NULL,
     updated_at INTEGER NOT NULL,
     last_turn INTEGER,
     deleted INTEGER NOT NULL DEFAULT 0
   );
   CREATE TABLE chat_turns (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     conversation INTEGER NOT NULL REFERENCES chat_conversations ON DELETE CASCADE,
     parent INTEGER,
     status TEXT NOT NULL,
     queue_order INTEGER,
     created_at INTEGER NOT NULL,
     seed INTEGER NOT NULL,
     device TEXT NOT NULL,
     revision TEXT,
     stats TEXT,
     error TEXT,
     settings TEXT NOT NULL,
     prompt TEXT NOT NULL,
     reasoning_seconds REAL NOT NULL DEFAULT 0,
     reasoning TEXT NOT NULL DEFAULT '',
     answer TEXT NOT NULL DEFAULT '',
     ids TEXT NOT NULL DEFAULT '[]'
   );
   CREATE INDEX chat_turns_by_parent ON chat_turns (conversation, parent);
   CREATE INDEX chat_turns_by_status ON chat_turns (status, conversation);
   CREATE TABLE chat_attachments (
     turn INTEGER NOT NULL REFERENCES chat_turns ON DELETE CASCADE,
     name TEXT NOT NULL,
     text TEXT NOT NULL
   );
   CREATE INDEX chat_attachments_by_turn ON chat_attachments (turn);
   CREATE TABLE chat_tokens (
     turn INTEGER NOT NULL REFERENCES chat_turns ON DELETE CASCADE,
     addition TEXT NOT NULL
   );
   CREATE VIRTUAL TABLE chat_search USING fts5 (
     words, content = '', contentless_delete = 1, prefix = '1 2',
     tokenize = 'unicode61 remove_diacritics 2'
   );
   CREATE TRIGGER chat_unindex AFTER DELETE ON chat_turns BEGIN
     DELETE FROM chat_search WHERE rowid = old.id;
   END;`,
  `ALTER TABLE chat_turns ADD COLUMN trunk TEXT NOT NULL DEFAULT 'exact'`,
  `UPDATE chat_conversations SET settings = json_set(settings, '$.effort', 'none')
     WHERE settings ->> 'effort' = 'off';
   UPDATE chat_turns SET settings = json_set(settings, '$.effort', 'none')
     WHERE settings ->> 'effort' = 'off';`,
  // Version 0.1 left the words and states of the chats that it deleted, and gaps in the ids. An
  // empty chat in the trash has them erased at the start.
  `CREATE TRIGGER chat_erased AFTER DELETE ON chat_conversations BEGIN
     INSERT OR IGNORE INTO scrub_due VALUES (1);
   END;
   INSERT INTO chat_conversations (title, settings, created_at, updated_at, deleted)
     SELECT '', '{}', 0, 0, 1 FROM sqlite_sequence
     WHERE name = 'chat_conversations' AND seq > (SELECT count(*) FROM chat_conversations);`,
  `CREATE TABLE chat_drafts (
     conversation INTEGER REFERENCES chat_conversations ON DELETE CASCADE,
     part TEXT NOT NULL,
     value TEXT NOT NULL
   );
   CREATE UNIQUE INDEX chat_drafts_by_part ON chat_drafts (ifnull(conversation, 0), part);
   ALTER TABLE chat_turns ADD COLUMN too_long INTEGER NOT NULL DEFAULT 0;
   UPDATE chat_turns SET too_long = 1
     WHERE ids = '[]' AND error LIKE 'The prompt has % tokens, but the context of %'
     AND id NOT IN (SELECT parent FROM chat_turns WHERE parent NOT NULL AND ids != '[]');`,
  `ALTER TABLE chat_attachments ADD COLUMN searched INTEGER NOT NULL DEFAULT 0;
   CREATE TABLE chat_passages (
     turn INTEGER NOT NULL REFERENCES chat_turns ON DELETE CASCADE,
     passage TEXT NOT NULL
   );
   CREATE INDEX chat_passages_by_turn ON chat_passages (turn);`,
];

type Value = string | number | null;

/** The chat's tables, with each statement prepared once. */
export class ChatTables {
  private readonly statements = new Map<string, StatementSyncInstance>();

  constructor(private readonly database: DatabaseSyncInstance) {
    migrate(database, 'chat', MIGRATIONS);
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.prepare(sql).all(...values) as Row[];
  }

  /** Returns the id of the row that was inserted, if any. */
  run(sql: string, ...values: Value[]): number {
    return Number(this.prepare(sql).run(...values).lastInsertRowid);
  }

  atomically<Result>(work: () => Result): Result {
    return transaction(this.database, work);
  }

  private prepare(sql: string): StatementSyncInstance {
    if (!this.statements.has(sql)) this.statements.set(sql, this.database.prepare(sql));
    return this.statements.get(sql)!;
  }
}
