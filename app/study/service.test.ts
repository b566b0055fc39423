import { expect, test } from 'vitest';
import { startWithTiny } from '../chat/testing/chat';
import { collect, filesHolding, writeFiles } from '../collections/testing/papers';
import { scratchFolder } from '../testing/folders';
import { join } from 'node:path';

const name = 'papers';
const study = { name, model: 'tiny' };

test("a study's entries join the search, only changed documents are studied again, and removal erases its jobs", async () => {
  const { client, home } = await startWithTiny(8192);
  const folder = writeFiles(scratchFolder(), {
    'a.txt': 'The deductible is $25,000.',
    'b.txt': 'Plums ripen late.',
    'copy.txt': 'Plums ripen late.',
  });
  await collect(client, folder);
  const { id: job, requests, canRunAgain } = (await client.call('study.start', study))!;
  expect({ requests, canRunAgain }).toEqual({ requests: 2, canRunAgain: false });
  expect(await client.call('study.start', study)).toMatchObject({ id: job });

  // A random model's entries mean nothing, so these come as from a cluster.
  await client.call('batch.pause', { job });
  const entry = (title: string, question: string) => ({
    title,
    summary: 'A note.',
    keywords: ['note'],
    questions: [question],
  });
  const entries = {
    'a.txt': entry('Insurance', 'What excess do I pay?'),
    'b.txt': entry('Fruit', 'When is harvest?'),
  };
  const lines = Object.entries(entries).map(([id, each]) => {
    const choices = [
      { message: { role: 'assistant', content: JSON.stringify(each) }, finish_reason: 'stop' },
    ];
    return JSON.stringify({ custom_id: id, response: { status_code: 200, body: { choices } } });
  });
  const path = join(writeFiles(scratchFolder(), { 'out.jsonl': lines.join('\n') }), 'out.jsonl');
  await client.call('batch.import', { job, path });
  expect(await client.call('study.job', { name })).toMatchObject({ state: 'done' });

  const { passages } = await client.call('collections.search', { name, query: 'excess' });
  expect(passages).toMatchObject([
    { file: 'a.txt', text: 'The deductible is $25,000.', fits: true },
  ]);
  expect(await client.call('collections.catalogue', { name, filter: 'FRUIT', limit: 9 })).toEqual({
    count: 2,
    documents: ['b.txt', 'copy.txt'].map((file) => ({ file, entry: entries['b.txt'] })),
  });
  expect(await client.call('study.preview', study)).toBeNull();

  await collect(client, writeFiles(folder, { 'a.txt': 'The deductible is $500.' }));
  expect((await client.call('collections.search', { name, query: 'excess' })).passages).toEqual([]);
  expect(await client.call('study.preview', study)).toMatchObject({
    requests: 1,
    prompts: [{ customId: 'a.txt' }],
  });

  await client.call('collections.remove', { name });
  expect(await client.call('batch.list')).toEqual([]);
  expect(filesHolding(home, 'Plums')).toEqual([]);
});
