import { describe, expect, it } from 'vitest';
import { startTestHost } from '../host/testing/host';
import { CHAT_LIMITS } from '../protocol/chat';
import type { Client } from '../protocol/client';
import { begin, exported, followUp, tinySettings } from './testing/chat';

// Nothing is answered here, so no model is needed.
const start = (home?: string) => startTestHost({ home, resumesWork: false });

async function prompts(client: Client, conversation: number, turn?: number) {
  return (await client.call('chat.open', { conversation, turn })).turns.map(({ prompt }) => prompt);
}

async function titles(client: Client, query: string) {
  return (await client.call('chat.search', { query })).map(
    ({ conversation }) => conversation.title,
  );
}

describe('conversations', () => {
  it('are titled by their first line, and can be renamed', async () => {
    const { client } = await start();
    await begin(client, `\n ${'🙂'.repeat(70)}`);
    const { conversation } = await begin(client, 'First line\r\nSecond line');
    expect(await titles(client, '')).toEqual(['First line', `${'🙂'.repeat(60)}…`]);
    await client.call('chat.rename', { conversation, title: ' Plans ' });
    expect(await titles(client, 'plan')).toEqual(['Plans']);
  });

  it('come back from deletion at once, but not after a quit', async () => {
    const { client, home, stop } = await start();
    const { conversation } = await begin(client, 'Secret');
    await client.call('chat.delete', { conversation });
    expect(await titles(client, '')).toEqual([]);
    expect(await titles(client, 'secret')).toEqual([]);
    await client.call('chat.restore', { conversation });
    expect(await prompts(client, conversation)).toEqual(['Secret']);

    await client.call('chat.delete', { conversation });
    await stop();
    const next = await start(home);
    await expect(next.client.call('chat.restore', { conversation })).rejects.toThrow('no chat 1');
    expect(next.context.database.prepare("SELECT rowid FROM chat_search('secret')").all()).toEqual(
      [],
    );
  });

  it('keep what followed an edited message as another version', async () => {
    const { client } = await start();
    const first = await begin(client, 'One');
    const second = await followUp(client, first, 'Two');
    await followUp(client, first, 'Three');
    const edit = await client.call('chat.revise', { turn: second.id, prompt: 'Deux' });

    expect(edit.versions).toEqual([second.id, edit.id]);
    expect(await prompts(client, first.conversation)).toEqual(['One', 'Deux']);
    expect(await prompts(client, first.conversation, first.id)).toEqual(['One', 'Deux']);
    expect(await prompts(client, first.conversation, second.id)).toEqual(['One', 'Two', 'Three']);
  });

  it('get one new version from a double click', async () => {
    const { client } = await start();
    const { id: turn, conversation } = await begin(client, 'One');
    await client.call('chat.stop', { conversation });
    const regenerate = () => client.call('chat.revise', { turn });
    await Promise.all([regenerate(), regenerate()]);
    expect(await regenerate()).toMatchObject({ status: 'queued', versions: [1, 2] });
  });

  it('keep their drafts whole over a restart', async () => {
    const { client, home, stop } = await start();
    const { conversation } = await begin(client, 'One');
    const attachments = [{ name: 'a.txt', text: 'a' }];
    const settings = { systemPrompt: 'Be brief.' };
    for (const parts of [{ prompt: 'H' }, { attachments, settings }, { prompt: 'Hi' }])
      await client.call('chat.saveDraft', { conversation: null, parts });
    await client.call('chat.saveDraft', { conversation, parts: { prompt: 'Two' } });
    await stop();

    const next = (await start(home)).client;
    const draft = (conversation: number | null) => next.call('chat.draft', { conversation });
    expect(await draft(null)).toEqual({ prompt: 'Hi', attachments, settings });
    expect(await draft(conversation)).toEqual({ prompt: 'Two', attachments: [], settings: {} });
  });

  it('give back the last queued message with its files', async () => {
    const { client } = await start();
    const { id, conversation } = await begin(client, 'One');
    const message = { prompt: 'Two', attachments: [{ name: 'é.txt', text: 'é' }] };
    const second = await client.call('chat.send', { conversation, message });
    expect(second.attachments).toEqual([{ name: 'é.txt', bytes: 2 }]);
    await expect(client.call('chat.withdraw', { turn: id })).rejects.toThrow('Only the last');
    expect(await client.call('chat.withdraw', { turn: second.id })).toEqual(message);
    expect(await prompts(client, conversation)).toEqual(['One']);
  });

  it('refuse an empty message and a full queue, and save nothing of them', async () => {
    const { client } = await start();
    await expect(begin(client, ' \n')).rejects.toThrow('The message is empty');
    for (let count = 0; count < CHAT_LIMITS.waitingAnswers; count++) await begin(client, 'Hi');
    await expect(begin(client, 'Hi')).rejects.toThrow('100 messages are waiting');
    expect(await titles(client, '')).toHaveLength(100);
  });

  it('export a file in a fence that it cannot close, whatever its line ends', async () => {
    const { client } = await start();
    const turn = await client.call('chat.create', {
      settings: tinySettings({ systemPrompt: 'Be brief.' }),
      message: {
        prompt: 'Explain',
        attachments: [{ name: 'a.md', text: '```\r\ncode\r\n```\r\n' }],
      },
    });
    expect(await exported(client, turn, 'markdown')).toContain(
      '# Explain\n\n## System prompt\n\nBe brief.\n\n## You\n\na.md:\n````\n```\ncode\n```\n````\n\nExplain\n\n## tiny (CPU)',
    );
    expect(JSON.parse(await exported(client, turn, 'json'))).toMatchObject({
      version: 1,
      title: 'Explain',
      turns: [{ prompt: 'Explain', seed: 1, device: 'cpu', attachments: [{ name: 'a.md' }] }],
    });
  });

  it('export their dates, and close a code block that was cut off', async () => {
    const { client } = await start();
    const turn = await begin(client, 'Fix\n```js\nlet');
    await followUp(client, turn, 'Thanks');
    expect(await exported(client, turn, 'markdown')).toContain('```js\nlet\n```\n\n## tiny');
    expect(JSON.parse(await exported(client, turn, 'json'))).toMatchObject({
      createdAt: expect.stringMatching(/^\d{4}-.+Z$/),
      turns: [{ createdAt: new Date(turn.createdAt).toISOString() }, {}],
    });
  });

  it("take version 0.1's `off` as no reasoning, and still export it so", async () => {
    const { client } = await start();
    const turn = await client.call('chat.create', {
      settings: { ...tinySettings(), effort: 'off' },
      message: { prompt: 'Hi', attachments: [] },
    });
    expect((await client.call('chat.open', turn)).settings.effort).toBe('none');
    expect(JSON.parse(await exported(client, turn, 'json')).settings.effort).toBe('off');
  });
});

describe('search', () => {
  it('matches the starts of words in any case or accent, and Chinese within a sentence', async () => {
    const { client } = await start();
    await followUp(client, await begin(client, 'Food'), 'The best Café in Paris');
    await followUp(client, await begin(client, 'Travel'), '法国的首都是巴黎');
    expect(await titles(client, 'par CAFE')).toEqual(['Food']);
    expect(await titles(client, '首都')).toEqual(['Travel']);
    expect(await titles(client, '都首')).toEqual([]);
    expect(await titles(client, 'paris london')).toEqual([]);
    expect((await client.call('chat.search', { query: 'best' }))[0]!.match).toEqual({
      turn: 2,
      before: 'The ',
      found: 'best',
      after: ' Café in Paris ',
    });
  });

  it('ignores accents in titles and excerpts too', async () => {
    const { client } = await start();
    const { conversation } = await begin(client, 'A Crème brûlée');
    await client.call('chat.rename', { conversation, title: 'Résumé' });
    for (const query of ['resume', 'RÉSUME', 're\u0301sume\u0301'])
      expect(await titles(client, query)).toEqual(['Résumé']);
    const [hit] = await client.call('chat.search', { query: 'creme' });
    expect(hit!.match).toMatchObject({ before: 'A ', found: 'Crème', after: ' brûlée ' });
  });

  it('prefers the chosen versions, and shows another without choosing it', async () => {
    const { client } = await start();
    const { id, conversation } = await begin(client, 'Red apples');
    const edit = await client.call('chat.revise', { turn: id, prompt: 'Red pears' });
    await client.call('chat.open', { conversation, turn: id });
    const found = async (query: string) =>
      (await client.call('chat.search', { query }))[0]!.match!.turn;

    expect([await found('red'), await found('pears')]).toEqual([id, edit.id]);
    expect(await client.call('chat.peek', { turn: edit.id })).toMatchObject({
      chosen: false,
      turns: [{ prompt: 'Red pears' }],
    });
    expect(await prompts(client, conversation)).toEqual(['Red apples']);
  });

  it('takes query syntax as text', async () => {
    const { client } = await start();
    await followUp(client, await begin(client, 'Code'), 'Use c++ and not "rust"');
    for (const query of ['c++', 'AND NOT', '"rust', '(rust*', 'rust ++'])
      expect(await titles(client, query)).toEqual(['Code']);
    for (const query of ['"', '*', 'words:use', 'use OR python', 'a\0z'])
      expect(await titles(client, query)).toEqual([]);
  });
});
