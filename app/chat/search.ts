import { CHAT_LIMITS, type Conversation, type SearchHit } from '../protocol/chat';
import { separate } from './search-index';
import type { ChatTables } from './tables';
import type { Threads } from './threads';

const BEFORE_LENGTH = 24;
const AFTER_LENGTH = 120;
const ACCENTS = '[\\u0300-\\u036f]';

/** Drops case and accents, as the index does. */
function fold(text: string): string {
  return text.toLowerCase().normalize('NFD').replace(new RegExp(ACCENTS, 'g'), '');
}

/** Keeps the conversations whose title has every word, or in which one turn starts a word with each. */
export function search(tables: ChatTables, threads: Threads, query: string): SearchHit[] {
  const conversations = threads.conversations.list();
  const words = query.match(/[^\s\p{Cc}]+/gu);
  if (!words) return conversations.map((conversation) => ({ conversation, match: null }));
  const matches = matchingTurns(tables, words);
  const folded = words.map(fold);
  const inTitle = ({ title }: Conversation): boolean =>
    folded.every((word) => fold(title).includes(word));
  return [
    ...conversations.filter(inTitle),
    ...conversations.filter((each) => matches.has(each.id) && !inTitle(each)),
  ]
    .slice(0, CHAT_LIMITS.searchHits)
    .map((conversation) => {
      const turns = matches.get(conversation.id);
      if (!turns) return { conversation, match: null };
      const chosen = threads.chosenTurns(conversation.id);
      const turn = turns.find((id) => chosen.has(id)) ?? turns[0]!;
      return { conversation, match: excerpt(tables, turn, folded) };
    });
}

/** By conversation, the latest first. */
function matchingTurns(tables: ChatTables, words: string[]): Map<number, number[]> {
  // Quoted, so that nothing the user types is query syntax.
  const phrases = words.map((word) => `"${separate(word).replaceAll('"', '""')}"*`);
  const rows = tables.all<{ conversation: number; turns: string }>(
    `SELECT conversation, json_group_array(id ORDER BY id DESC) AS turns FROM chat_turns
     WHERE id IN (SELECT rowid FROM chat_search WHERE chat_search MATCH ?) GROUP BY conversation`,
    phrases.join(' '),
  );
  return new Map(rows.map((row) => [row.conversation, JSON.parse(row.turns) as number[]]));
}

function excerpt(tables: ChatTables, turn: number, foldedWords: string[]): SearchHit['match'] {
  const sql = `SELECT prompt || ' ' || answer AS text FROM chat_turns WHERE id = ?`;
  const text = tables.all<{ text: string }>(sql, turn)[0]!.text.normalize('NFD');
  const patterns = foldedWords.map((word) =>
    word.replace(/./gu, (letter) => `\\u{${letter.codePointAt(0)!.toString(16)}}${ACCENTS}*`),
  );
  const { 0: found = '', index = 0 } = new RegExp(patterns.join('|'), 'iu').exec(text) ?? {};
  const start = Math.max(0, index - BEFORE_LENGTH);
  const end = index + found.length;
  return {
    turn,
    before: (start > 0 ? '…' : '') + text.slice(start, index).normalize(),
    found: found.normalize(),
    after: text.slice(end, end + AFTER_LENGTH).normalize(),
  };
}
