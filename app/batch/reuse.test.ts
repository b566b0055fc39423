import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startWithTiny } from '../chat/testing/chat';
import { scratchFolder } from '../testing/folders';
import { tracesOf } from '../testing/traces';
import { answerKey } from './reuse';
import { folderWith, parseLines } from './testing/inputs';
import { answers, done } from './testing/jobs';

async function starting() {
  const host = await startWithTiny();
  const path = folderWith({ 'b.txt': 'Bilby', 'c.txt': 'Quokka', 'd.txt': 'Dingo' });
  const spec = {
    model: 'tiny',
    source: { kind: 'folder', path, template: '{{content}}' },
    settings: { maxTokens: 4, temperature: 1 },
  } as const;
  const run = async (changes = {}) =>
    done(host.client, (await host.client.call('batch.create', { ...spec, ...changes })).id);
  return { ...host, path, spec, run };
}

test('Run again computes only what is new, and gives what a fresh job gives', async () => {
  const { client, path, spec, run } = await starting();
  const first = await run();
  expect(first).toMatchObject({ reused: 0, canRunAgain: true });
  writeFileSync(join(path, 'a.txt'), 'Added before the others');
  writeFileSync(join(path, 'c.txt'), 'Changed');
  expect(await client.call('batch.preview', spec)).toMatchObject({
    requests: 4,
    reused: 2,
    maxOutputTokens: 8,
  });

  const again = await done(client, (await client.call('batch.runAgain', { job: first.id })).id);
  expect(again).toMatchObject({ succeeded: 4, reused: 2 });
  const fresh = await run({ fresh: true });
  expect(fresh).toMatchObject({ succeeded: 4, reused: 0 });
  expect(await answers(client, again.id)).toEqual(await answers(client, fresh.id));

  for (const change of [{ seed: 1 }, { maxTokens: 5 }, { systemPrompt: 'Hi' }]) {
    const settings = { ...spec.settings, ...change };
    expect(await client.call('batch.preview', { ...spec, settings })).toMatchObject({ reused: 0 });
  }
});

test('a file is written from reused answers alone, and a fresh job runs each time', async () => {
  const { run } = await starting();
  await run();
  const output = join(scratchFolder(), 'out.jsonl');
  const reusing = await run({ output });
  expect(reusing.reused).toBe(3);
  expect(parseLines(readFileSync(output, 'utf8'))).toHaveLength(3);
  const fresh = [await run({ output, fresh: true }), await run({ output, fresh: true })];
  expect(fresh).toMatchObject([{ reused: 0 }, { reused: 0 }]);
  expect(new Set([reusing, ...fresh].map(({ id }) => id)).size).toBe(3);
});

test('answers are gone with the last job that holds them', async () => {
  const { client, home, spec, run } = await starting();
  const [first, second] = [await run(), await run()];
  const written = await answers(client, first.id);
  await client.call('batch.delete', { job: first.id });
  expect(await answers(client, second.id)).toEqual(written);
  await client.call('batch.delete', { job: second.id });
  expect(await client.call('batch.preview', spec)).toMatchObject({ reused: 0 });
  await expect.poll(() => tracesOf(home, ['Quokka', spec.source.path])).toEqual([]);
});

test('the revision, device, trunk and form of the answer each change the key', () => {
  const request = { url: '/v1/completions', body: '{}' };
  const conditions = { revision: 'a', device: 'cpu', trunk: 'exact', answer: null };
  const answer = { kind: 'labels', labels: ['A', 'B'] };
  const changes = [{}, { revision: 'b' }, { device: 'gpu' }, { trunk: '8-bit' }, { answer }];
  const keys = changes.map((change) => answerKey({ ...conditions, ...change }, request));
  expect(new Set(keys).size).toBe(changes.length);
});
