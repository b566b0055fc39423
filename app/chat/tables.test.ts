import { expect, test } from 'vitest';
import { migrate, openDatabase } from '../base/database';
import { ChatTables, MIGRATIONS } from './tables';
import { Turns } from './turns';

test('a stored effort of `off` becomes `none`, and nothing else changes', () => {
  const database = openDatabase(':memory:');
  migrate(database, 'chat', MIGRATIONS.slice(0, 2));
  const settings = (effort: string) => ({
    systemPrompt: '"effort":"off"',
    effort,
    topP: 0.1 + 0.2,
  });
  for (const effort of ['off', 'high']) {
    database
      .prepare("INSERT INTO chat_conversations VALUES (NULL, '', ?, 0, 0, NULL, 0)")
      .run(JSON.stringify(settings(effort)));
  }
  database.exec(`
    INSERT INTO chat_turns (conversation, status, created_at, seed, device, settings, prompt)
    SELECT id, 'done', 0, 0, 'cpu', settings, '' FROM chat_conversations`);

  const tables = new ChatTables(database);
  for (const table of ['chat_conversations', 'chat_turns']) {
    const rows = tables.all<{ settings: string }>(`SELECT settings FROM ${table} ORDER BY id`);
    expect(rows.map((row) => JSON.parse(row.settings))).toEqual(['none', 'high'].map(settings));
  }
});

test('a chat that a message too long had blocked leaves that message out', () => {
  const database = openDatabase(':memory:');
  migrate(database, 'chat', MIGRATIONS.slice(0, 2));
  database.exec(`
    INSERT INTO chat_conversations VALUES (1, '', '{}', 0, 0, NULL, 0);
    INSERT INTO chat_turns (conversation, status, created_at, seed, device, settings, prompt, error)
    SELECT 1, 'failed', 0, 0, 'cpu', '{}', '', column1 FROM (VALUES
      ('The prompt has 9000 tokens, but the context of tiny holds 4096.'), ('A drive is damaged.'))`);

  const turns = new Turns(new ChatTables(database)).inConversation(1);
  expect(turns.map(({ tooLong }) => tooLong)).toEqual([true, false]);
});
