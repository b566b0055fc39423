import type { ChatTables } from './tables';

/** These scripts put no spaces between words, so each character is indexed as one. */
export function separate(text: string): string {
  return text.replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu, ' $& ');
}

export function indexTurn(tables: ChatTables, turn: number, texts: string[]): void {
  tables.run(
    'REPLACE INTO chat_search (rowid, words) VALUES (?, ?)',
    turn,
    separate(texts.join('\n')),
  );
}
