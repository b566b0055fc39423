import type { ChatSettings, Conversation, Draft } from '../protocol/chat';
import type { ChatTables } from './tables';

const TITLE_LENGTH = 60;

const SUMMARIES = `
  SELECT id, title, updated_at AS updatedAt,
    id IN (SELECT conversation FROM chat_turns WHERE status IN ('queued', 'running')) AS busy
  FROM chat_conversations WHERE NOT deleted`;

interface Details {
  settings: ChatSettings;
  createdAt: number;
  /** The last turn of the branch that is shown. */
  lastTurn: number | null;
}

export class Conversations {
  constructor(private readonly tables: ChatTables) {}

  create(title: string, settings: ChatSettings): number {
    return this.tables.run(
      'INSERT INTO chat_conversations (title, settings, created_at, updated_at) VALUES (?1, ?2, ?3, ?3)',
      title,
      JSON.stringify(settings),
      Date.now(),
    );
  }

  /** The most recently used first. */
  list(): Conversation[] {
    return this.summaries(`${SUMMARIES} ORDER BY updated_at DESC, id DESC`);
  }

  find(id: number): Conversation | undefined {
    return this.summaries(`${SUMMARIES} AND id = ?`, id)[0];
  }

  get(id: number): Conversation {
    return this.find(id) ?? missing(id);
  }

  details(id: number): Details {
    const [row = missing(id)] = this.tables.all<Omit<Details, 'settings'> & { settings: string }>(
      `SELECT settings, created_at AS createdAt, last_turn AS lastTurn
       FROM chat_conversations WHERE id = ? AND NOT deleted`,
      id,
    );
    return { ...row, settings: JSON.parse(row.settings) as ChatSettings };
  }

  rename(id: number, title: string): void {
    this.set(id, 'title', title);
  }

  configure(id: number, settings: ChatSettings): void {
    this.set(id, 'settings', JSON.stringify(settings));
  }

  setLastTurn(id: number, turn: number | null): void {
    this.set(id, 'last_turn', turn);
  }

  touch(id: number): void {
    this.set(id, 'updated_at', Date.now());
  }

  setDeleted(id: number, deleted: boolean): void {
    this.set(id, 'deleted', Number(deleted));
  }

  deleted(): number[] {
    const sql = 'SELECT id FROM chat_conversations WHERE deleted';
    return this.tables.all<{ id: number }>(sql).map(({ id }) => id);
  }

  erase(ids: number[]): void {
    this.tables.atomically(() => {
      for (const id of ids) this.tables.run('DELETE FROM chat_conversations WHERE id = ?', id);
      // The index keeps a deleted turn's words until its segments are merged.
      this.tables.run(`INSERT INTO chat_search (chat_search) VALUES ('optimize')`);
    });
  }

  private set(id: number, column: string, value: string | number | null): void {
    const sql = `UPDATE chat_conversations SET ${column} = ? WHERE id = ? RETURNING id`;
    if (this.tables.all(sql, value, id).length === 0) missing(id);
  }

  private summaries(sql: string, ...values: number[]): Conversation[] {
    return this.tables
      .all<Conversation>(sql, ...values)
      .map((row) => ({ ...row, busy: Boolean(row.busy) }));
  }
}

function missing(id: number): never {
  throw new Error(`There is no chat ${id}. It may have been deleted.`);
}

/** From the first message, since asking the model for a title could take minutes. */
export function titleFor({ prompt, attachments }: Draft): string {
  const line = prompt.trim().split('\n', 1)[0]!.trim() || attachments[0]!.name;
  const characters = [...line.slice(0, TITLE_LENGTH * 2 + 1)];
  return characters.length > TITLE_LENGTH
    ? `${characters.slice(0, TITLE_LENGTH).join('').trimEnd()}…`
    : line;
}
