import { EMPTY_DRAFT, type SavedDraft } from '../protocol/chat';
import type { ChatTables } from './tables';

/**
 * What is written and not yet sent, in a conversation or, with null, in the chat that is not begun.
 * Each part has a row, so that a key press does not write the files again.
 */
export class Drafts {
  constructor(private readonly tables: ChatTables) {}

  get(conversation: number | null): SavedDraft {
    const rows = this.tables.all<{ part: string; value: string }>(
      'SELECT part, value FROM chat_drafts WHERE conversation IS ?',
      conversation,
    );
    const parts = rows.map(({ part, value }) => [part, JSON.parse(value) as unknown] as const);
    return { ...EMPTY_DRAFT, ...Object.fromEntries(parts) };
  }

  /** Does nothing for a conversation that has been erased. */
  save(conversation: number | null, parts: Partial<SavedDraft>): void {
    for (const [part, value] of Object.entries(parts)) {
      this.tables.run(
        `REPLACE INTO chat_drafts SELECT ?1, ?2, ?3
         WHERE ?1 IS NULL OR ?1 IN (SELECT id FROM chat_conversations)`,
        conversation,
        part,
        JSON.stringify(value),
      );
    }
  }
}
