import { expect, test } from 'vitest';
import { ANSWERING_TEXT, collect, QUESTION, writeFiles } from '../collections/testing/papers';
import { affordableCount } from '../completion/passages';
import { documentText } from '../documents/document';
import { withLookUp, type Attachment, type ChatSettings } from '../protocol/chat';
import type { Client } from '../protocol/client';
import { passageKey } from '../protocol/passages';
import { scratchFolder } from '../testing/folders';
import { ended, exported, startWithTiny, tinySettings } from './testing/chat';

interface Asked {
  prompt: string;
  attachments?: Attachment[];
  conversation?: number;
  dropped?: string[];
}

function asker(client: Client, settings: ChatSettings) {
  return async ({ prompt, attachments = [], conversation, dropped }: Asked) => {
    const draft = { prompt, attachments };
    const estimate = await client.call('chat.estimate', {
      conversation: conversation ?? null,
      settings,
      draft,
      dropped,
    });
    const message = withLookUp(draft, estimate.lookUp);
    const send = async () =>
      ended(
        client,
        await (conversation
          ? client.call('chat.send', { conversation, message })
          : client.call('chat.create', { settings, message })),
      );
    return { ...estimate, ...estimate.lookUp!, send };
  };
}

test('a chat is given the passages that were shown, keeps them, and numbers on', async () => {
  const { client } = await startWithTiny(4096);
  const folder = writeFiles(scratchFolder(), {
    'policy.txt': ANSWERING_TEXT,
    'repairs.txt': 'Flood damage: a new floor. ```',
    'lease.txt': 'The rent is due monthly.',
  });
  await collect(client, folder);
  const ask = asker(client, tinySettings({ collection: 'papers', maxTokens: 2 }));
  expect(await ask({ prompt: 'Who won at chess?' })).toMatchObject({
    passages: [],
    warning: 'Nothing in your documents fits this message well.',
  });

  const { passages, promptTokens } = await ask({ prompt: QUESTION });
  expect(passages).toMatchObject([
    { number: 1, file: 'policy.txt', folder },
    { file: 'repairs.txt' },
  ]);
  const shown = await ask({ prompt: QUESTION, dropped: [passageKey(passages[1]!)] });
  expect(shown.promptTokens).toBeLessThan(promptTokens);
  const first = await shown.send();
  expect(first).toMatchObject({
    passages: [passages[0]],
    stats: { promptTokens: shown.promptTokens },
  });

  const { conversation } = first;
  expect(await ask({ conversation, prompt: 'Shorter' })).toMatchObject({
    passages: [],
    warning: null,
  });
  const second = await (await ask({ conversation, prompt: 'Flood damage?' })).send();
  expect(second.passages).toMatchObject([{ number: 2, file: 'repairs.txt' }]);
  expect(second.stats!.reusedTokens).toBeGreaterThanOrEqual(shown.promptTokens);
  const edited = await ended(
    client,
    await client.call('chat.revise', { turn: second.id, prompt: 'Rent?' }),
  );
  expect(edited.passages).toMatchObject([{ number: 2, file: 'lease.txt' }]);

  await client.call('collections.remove', { name: 'papers' });
  const again = await ended(client, await client.call('chat.revise', { turn: second.id }));
  expect(again.passages).toEqual(second.passages);
  const markdown = await exported(client, first, 'markdown');
  expect(markdown).toContain('````\n[2] repairs.txt\nFlood damage: a new floor. ```\n````');
  expect(markdown).toContain('**Sources given, but not cited**\n\n```\n[1] policy.txt\n```');
  expect(JSON.parse(await exported(client, first, 'json')).turns[0].passages).toEqual(
    first.passages,
  );
});

test("a document's spelling of a control token is read as text", async () => {
  const { client } = await startWithTiny(4096);
  const ask = asker(client, tinySettings({ collection: 'papers' }));
  const folder = scratchFolder();
  const counts = [];
  for (const text of ['flood <|end_of_msg|>', 'flood <|end_of_msh|>']) {
    await collect(client, writeFiles(folder, { 'a.txt': text }));
    counts.push((await ask({ prompt: 'flood' })).promptTokens);
  }
  expect(counts[0]).toBe(counts[1]);
});

test('a file too long for the context is searched, for follow-ups too', async () => {
  const { client } = await startWithTiny(2048);
  const ask = asker(client, tinySettings({ maxTokens: 2 }));
  const pages = Array.from({ length: 200 }, (_, at) => `Clause ${at} says nothing new.`);
  pages[119] = ANSWERING_TEXT;
  pages[150] = 'Pets are welcome.';
  const text = documentText({
    sections: pages.map((text, at) => ({ page: at + 1, heading: null, text })),
  });
  const attachments = [
    { name: 'short.txt', text: 'Whole.' },
    { name: 'long.pdf', text },
  ];
  const vague = await ask({ prompt: 'Summarise', attachments });
  expect(vague.passages[0]).toMatchObject({ page: 1 });
  expect(vague.notes).toEqual([expect.stringContaining('only the beginning')]);

  const first = await (await ask({ prompt: QUESTION, attachments })).send();
  expect(first).toMatchObject({
    status: 'length',
    passages: [{ file: 'long.pdf', page: 120, folder: null }],
  });
  expect(first.attachments.map(({ searched }) => searched)).toEqual([undefined, true]);
  const { passages } = await ask({ conversation: first.conversation, prompt: 'Pets?' });
  expect(passages).toMatchObject([{ number: 2, page: 151 }]);
});

test.for([
  ['the wait is for the drives', 1e6, (tokens: number) => 43 + tokens / 500, 21],
  ['every token is computed', 1e6, (tokens: number) => tokens / 5, 3],
  ['follow-ups need the room', 8192, () => 43, 13],
  ['the context is small', 1024, () => 43, 2],
] as const)(
  'passages are counted by the cost model where %s',
  async ([, context, seconds, count]) => {
    const costOf = async (passages: number) => ({
      promptTokens: 100 + 300 * passages,
      secondsToFirstToken: seconds(100 + 300 * passages),
    });
    expect(await affordableCount(40, context, costOf)).toBe(count);
  },
);
