import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { createHash } from 'node:crypto';
import { migrate } from '../../base/database';
import { reasoningOf, textParts, type ChatMessage, type RequestedCall } from '../../text/messages';

const KEPT_REPLIES = 2000;

const digest = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex');

/** Clients parse a call's arguments and write them again with other spacing. */
function callText({ function: { name, arguments: given } }: RequestedCall): unknown {
  try {
    return [name, JSON.stringify(typeof given === 'string' ? JSON.parse(given) : given)];
  } catch {
    return [name, given];
  }
}

/** For each message, a key of the conversation up to it. Reasoning has no part in it. */
function keysOf(revision: string, messages: readonly ChatMessage[]): string[] {
  let key = revision;
  return messages.map((message) => {
    const calls = (message.tool_calls ?? []).map(callText);
    return (key = digest([key, message.role, textParts(message).join('').trim(), calls]));
  });
}

/**
 * The ids that the model sampled for recent replies. Clients send a reply back as text, often
 * without its reasoning, and that would encode to a prompt that no saved state matches.
 */
export class PastReplies {
  constructor(private readonly database: DatabaseSyncInstance) {
    migrate(database, 'api_replies', [
      `CREATE TABLE api_replies (
        key TEXT NOT NULL,
        reasoning TEXT NOT NULL,
        sampled TEXT NOT NULL,
        UNIQUE (key, reasoning)
      )`,
    ]);
  }

  forgetAll(): void {
    this.database.exec('INSERT OR IGNORE INTO scrub_due VALUES (1); DELETE FROM api_replies');
  }

  /** The last message is the reply, with its `sampled`. */
  remember(revision: string, messages: readonly ChatMessage[]): void {
    const reply = messages.at(-1)!;
    const key = keysOf(revision, messages).at(-1)!;
    const { lastInsertRowid } = this.database
      .prepare('REPLACE INTO api_replies VALUES (?, ?, ?)')
      .run(key, digest(reasoningOf(reply).trim()), JSON.stringify(reply.sampled));
    this.database
      .prepare('DELETE FROM api_replies WHERE rowid <= ?')
      .run(Number(lastInsertRowid) - KEPT_REPLIES);
  }

  /** Adds `sampled` to the replies that came from here and have not been edited. */
  restore<Message extends ChatMessage>(revision: string, messages: readonly Message[]): Message[] {
    const keys = keysOf(revision, messages);
    const find = this.database.prepare(
      `SELECT sampled FROM api_replies WHERE key = ? AND reasoning = coalesce(?, reasoning)
       ORDER BY rowid DESC`,
    );
    return messages.map((message, index) => {
      if (message.role !== 'assistant') return message;
      const reasoning = reasoningOf(message).trim();
      const row = find.get(keys[index]!, reasoning ? digest(reasoning) : null) as
        { sampled: string } | undefined;
      if (!row) return message;
      return { ...message, sampled: JSON.parse(row.sampled) as ChatMessage['sampled'] };
    });
  }
}
