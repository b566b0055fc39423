import { randomInt } from 'node:crypto';
import type {
  AnswerText,
  Attachment,
  ChatSettings,
  Draft,
  Turn,
  TurnStatus,
} from '../protocol/chat';
import type { GivenPassage } from '../protocol/passages';
import type { Numerics } from '../protocol/gpu';
import { indexTurn } from './search-index';
import type { ChatTables } from './tables';

/** Sampled tokens and the text they make. */
export interface Sampled extends AnswerText {
  ids: number[];
}

export interface StoredTurn
  extends
    Sampled,
    Pick<
      Turn,
      | 'id'
      | 'conversation'
      | 'prompt'
      | 'createdAt'
      | 'status'
      | 'device'
      | 'trunk'
      | 'seed'
      | 'stats'
      | 'error'
      | 'tooLong'
    > {
  parent: number | null;
  /** The conversation's, when the message was sent. */
  settings: ChatSettings;
  /** Of the weights that sampled `ids`. */
  revision: string | null;
}

export type Outcome = Pick<StoredTurn, 'status'> &
  Partial<Pick<StoredTurn, 'stats' | 'error' | 'tooLong'>>;

type Row = Omit<StoredTurn, 'settings' | 'stats' | 'ids' | 'tooLong'> &
  Record<'settings' | 'ids', string> & { stats: string | null; tooLong: number };

const TURNS = `
  SELECT id, conversation, parent, status, created_at AS createdAt, seed, device, trunk, revision, stats,
    error, too_long AS tooLong, settings, prompt, reasoning_seconds AS reasoningSeconds, reasoning,
    answer, ids
  FROM chat_turns`;

const PATH = `
  WITH RECURSIVE path (id) AS (SELECT ? UNION ALL SELECT parent FROM chat_turns JOIN path USING (id))`;

/** A conversation's turns form a tree: each follows its parent, and siblings are versions. */
export class Turns {
  constructor(private readonly tables: ChatTables) {}

  /** Call within a transaction. The turn joins the end of the queue. */
  add(conversation: number, parent: number | null, message: Draft, settings: ChatSettings): number {
    const id = this.tables.run(
      `INSERT INTO chat_turns (conversation, parent, status, created_at, seed, device, settings, prompt)
       VALUES (?, ?, 'stopped', ?, ?, 'cpu', ?, ?)`,
      conversation,
      parent,
      Date.now(),
      settings.seed ?? randomInt(2 ** 32),
      JSON.stringify(settings),
      message.prompt,
    );
    for (const { name, text, searched = false } of message.attachments) {
      const sql = 'INSERT INTO chat_attachments VALUES (?, ?, ?, ?)';
      this.tables.run(sql, id, name, text, Number(searched));
    }
    const first = this.nextPassageNumber(parent);
    for (const [at, passage] of (message.passages ?? []).entries()) {
      const numbered = JSON.stringify({ ...passage, number: first + at });
      this.tables.run('INSERT INTO chat_passages VALUES (?, ?)', id, numbered);
    }
    this.enqueue(id);
    this.index(this.get(id));
    return id;
  }

  remove(id: number): void {
    this.tables.run('DELETE FROM chat_turns WHERE id = ?', id);
  }

  get(id: number): StoredTurn {
    const [turn] = this.select(`${TURNS} WHERE id = ?`, id);
    if (!turn) throw new Error(`There is no message ${id}. Its chat may have been deleted.`);
    return turn;
  }

  /** A turn and those that it follows, oldest first. */
  pathTo(id: number | null): StoredTurn[] {
    return this.select(`${PATH} ${TURNS} WHERE id IN path ORDER BY id`, id);
  }

  idsTo(id: number | null): Set<number> {
    const rows = this.tables.all<{ id: number }>(
      `${PATH} SELECT id FROM path WHERE id NOT NULL`,
      id,
    );
    return new Set(rows.map((row) => row.id));
  }

  inConversation(conversation: number): StoredTurn[] {
    return this.select(`${TURNS} WHERE conversation = ? ORDER BY id`, conversation);
  }

  /** In the order in which they were queued. */
  withStatus(status: TurnStatus): StoredTurn[] {
    return this.select(`${TURNS} WHERE status = ? ORDER BY queue_order`, status);
  }

  children(conversation: number, parent: number | null): number[] {
    const sql = 'SELECT id FROM chat_turns WHERE conversation = ? AND parent IS ? ORDER BY id';
    return this.tables.all<{ id: number }>(sql, conversation, parent).map(({ id }) => id);
  }

  /** Where a conversation ends if it goes on from this turn by the newest versions. */
  newestEnd(conversation: number, from: number | null): number | null {
    for (let end = from; ;) {
      const next = this.children(conversation, end).at(-1);
      if (next === undefined) return end;
      end = next;
    }
  }

  attachments(id: number): Attachment[] {
    return this.files(id, 'text');
  }

  attachmentSizes(id: number): Turn['attachments'] {
    return this.files(id, 'octet_length(text) AS bytes');
  }

  passages(id: number): GivenPassage[] {
    const sql = 'SELECT passage FROM chat_passages WHERE turn = ? ORDER BY rowid';
    const rows = this.tables.all<{ passage: string }>(sql, id);
    return rows.map(({ passage }) => JSON.parse(passage) as GivenPassage);
  }

  /** Numbers run on through a chat, so that a later answer can cite an earlier passage. */
  nextPassageNumber(after: number | null): number {
    const sql = `${PATH} SELECT count(*) + 1 AS next FROM chat_passages WHERE turn IN path`;
    return this.tables.all<{ next: number }>(sql, after)[0]!.next;
  }

  message({ id, prompt }: StoredTurn): Draft {
    const passages = this.passages(id);
    return { prompt, attachments: this.attachments(id), ...(passages.length > 0 && { passages }) };
  }

  enqueue(id: number): void {
    this.tables.run(
      `UPDATE chat_turns SET status = 'queued', error = NULL, too_long = 0, queue_order =
         (SELECT coalesce(max(queue_order), 0) + 1 FROM chat_turns WHERE status = 'queued')
       WHERE id = ?`,
      id,
    );
  }

  /** For a turn that has no tokens yet. */
  reconfigure(id: number, settings: ChatSettings): void {
    const sql =
      'UPDATE chat_turns SET settings = ?, seed = coalesce(?, seed), revision = NULL WHERE id = ?';
    this.tables.run(sql, JSON.stringify(settings), settings.seed, id);
  }

  setTokenLimit(id: number, maxTokens: number | null): void {
    const settings = JSON.stringify({ ...this.get(id).settings, maxTokens });
    this.tables.run('UPDATE chat_turns SET settings = ? WHERE id = ?', settings, id);
  }

  start(id: number): void {
    this.tables.run(`UPDATE chat_turns SET status = 'running' WHERE id = ?`, id);
  }

  setOrigin(id: number, revision: string, { device, trunk }: Numerics): void {
    const sql = 'UPDATE chat_turns SET revision = ?, device = ?, trunk = ? WHERE id = ?';
    this.tables.run(sql, revision, device, trunk, id);
  }

  setText(id: number, reasoning: string, answer: string): void {
    this.tables.run(
      'UPDATE chat_turns SET reasoning = ?, answer = ? WHERE id = ?',
      reasoning,
      answer,
      id,
    );
  }

  /** A running turn's tokens go to a log, so that each one is a small write. */
  append(id: number, addition: Sampled): void {
    this.tables.run('INSERT INTO chat_tokens VALUES (?, ?)', id, JSON.stringify(addition));
  }

  /** Ends a turn's time in the queue, and moves its logged tokens into it. */
  settle(id: number, outcome: Outcome): void {
    const turn = { ...this.get(id), ...outcome };
    this.tables.atomically(() => {
      this.tables.run(
        `UPDATE chat_turns SET status = ?, stats = ?, error = ?, too_long = ?, reasoning_seconds = ?,
           reasoning = ?, answer = ?, ids = ? WHERE id = ?`,
        turn.status,
        turn.stats && JSON.stringify(turn.stats),
        turn.error,
        Number(turn.tooLong),
        turn.reasoningSeconds,
        turn.reasoning,
        turn.answer,
        JSON.stringify(turn.ids),
        id,
      );
      this.tables.run('DELETE FROM chat_tokens WHERE turn = ?', id);
      this.index(turn);
    });
  }

  private files<File>(id: number, column: string): File[] {
    const sql = `SELECT name, ${column}, searched FROM chat_attachments WHERE turn = ? ORDER BY rowid`;
    const rows = this.tables.all<{ searched: number }>(sql, id);
    return rows.map(
      ({ searched, ...file }) => (searched ? { ...file, searched: true } : file) as File,
    );
  }

  private index({ id, prompt, answer }: StoredTurn): void {
    indexTurn(this.tables, id, [
      prompt,
      answer,
      ...this.attachmentSizes(id).map(({ name }) => name),
    ]);
  }

  private select(sql: string, value: string | number | null): StoredTurn[] {
    return this.tables.all<Row>(sql, value).map((row) => {
      const turn: StoredTurn = {
        ...row,
        tooLong: Boolean(row.tooLong),
        settings: JSON.parse(row.settings) as ChatSettings,
        stats: JSON.parse(row.stats ?? 'null') as Turn['stats'],
        ids: JSON.parse(row.ids) as number[],
      };
      if (turn.status === 'running') this.replayLog(turn);
      return turn;
    });
  }

  private replayLog(turn: StoredTurn): void {
    const sql = 'SELECT addition FROM chat_tokens WHERE turn = ? ORDER BY rowid';
    for (const row of this.tables.all<{ addition: string }>(sql, turn.id)) {
      const addition = JSON.parse(row.addition) as Sampled;
      turn.ids.push(...addition.ids);
      turn.reasoning += addition.reasoning;
      turn.answer += addition.answer;
      turn.reasoningSeconds += addition.reasoningSeconds;
    }
  }
}
