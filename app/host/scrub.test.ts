import { cpSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { toFile } from 'openai';
import { expect, it, onTestFinished, vi } from 'vitest';
import { chat, serving } from '../api/testing/server';
import { chatLine, jsonLines } from '../batch/testing/inputs';
import { specFor, until } from '../batch/testing/jobs';
import { begin, ended, idsOf, startWithTiny } from '../chat/testing/chat';
import { CHAT_LIMITS } from '../protocol/chat';
import { scratchFolder } from '../testing/folders';
import { tracesOf } from '../testing/traces';
import { startTestHost } from './testing/host';

const states = (home: string) => readdirSync(join(home, 'states.noindex')).sort();

/** The data folder as a kill would leave it now. */
function killedCopy(home: string) {
  const copy = scratchFolder();
  cpSync(home, copy, { recursive: true, filter: (path) => !statSync(path).isSocket() });
  return copy;
}

it('a deleted chat leaves no text, search term, token or state, even after a kill, and takes no other’s', async () => {
  const { client, home, context } = await startWithTiny();
  const shared = { systemPrompt: 'Be brief.' };
  const secret = await ended(client, await begin(client, 'QUOKKA', shared));
  const { conversation } = secret;
  const message = { prompt: 'Wombat', attachments: [{ name: 'numbat.txt', text: 'Bilby' }] };
  await ended(client, await client.call('chat.send', { conversation, message }));
  await client.call('chat.saveDraft', { conversation, parts: { prompt: 'Dingo' } });
  context.log(`Answer ${secret.id} failed: The template refused\nQUOKKA`);
  const [opening] = context.database.prepare('SELECT key FROM states ORDER BY tokens').all();
  const own = states(home).filter((key) => key !== opening.key);
  await ended(client, await begin(client, 'Stays', shared));
  const others = states(home).filter((key) => !own.includes(key));
  const ids = (await idsOf(client, secret)).map(String);
  // The index has its terms in lower case.
  const traces = ['QUOKKA', 'uokka', 'ombat', 'numbat', 'Bilby', 'Dingo', ...ids, ...own];
  for (const trace of traces) expect(tracesOf(home, [trace])).not.toEqual([]);

  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  await client.call('chat.delete', { conversation });
  const killed = killedCopy(home);
  await vi.advanceTimersByTimeAsync(CHAT_LIMITS.undoSeconds * 1000);
  vi.useRealTimers();
  await startTestHost({ home: killed });

  for (const folder of [home, killed]) {
    await expect.poll(() => states(folder)).toEqual(others);
    expect(tracesOf(folder, traces)).toEqual([]);
  }
  expect(readFileSync(join(home, 'logs/engine.log'), 'utf8')).toContain('Answer 1 failed\n');
  expect(await client.call('chat.search', { query: 'stays' })).toMatchObject([{ match: {} }]);
});

it('a deleted job leaves only its upload, even after a kill in mid-delete', async () => {
  const { client, openai, home, context } = await serving();
  const lines = [4, 4000].map((max_tokens, index) =>
    chatLine(`Bilby${index}`, 'Quokka', { model: 'tiny', max_tokens, seed: 1 }),
  );
  const file = await toFile(Buffer.from(jsonLines(lines.slice(0, 1))), 'night.jsonl');
  const upload = await openai.files.create({ file, purpose: 'batch' });
  const { id: finished } = await openai.batches.create({
    input_file_id: upload.id,
    endpoint: '/v1/chat/completions',
    completion_window: '24h',
    metadata: { about: 'Wombat' },
  });
  await until(client, finished, ({ state }) => state === 'done');
  await openai.batches.retrieve(finished);
  const { id: paused } = await client.call(
    'batch.create',
    specFor(lines, { fresh: true, name: 'Numbat' }),
  );
  await until(client, paused, ({ succeeded }) => succeeded > 0);
  await client.call('batch.pause', { job: paused });
  const traces = ['Quokka', 'Bilby', 'Wombat', 'Numbat', 'chat.completion', ...states(home)];
  expect(states(home)).not.toEqual([]);
  for (const trace of traces) expect(tracesOf(home, [trace])).not.toEqual([]);

  // The first thing that a deletion does.
  context.database.exec(`UPDATE batch_jobs SET state = 'hidden'`);
  const killed = killedCopy(home);
  context.database.exec(`UPDATE batch_jobs SET state = 'paused'`);
  for (const job of [finished, paused]) await client.call('batch.delete', { job });
  await startTestHost({ home: killed });

  for (const folder of [home, killed]) {
    const kept = ['Quokka', 'Bilby'].map((text) => `api-files/${upload.id}: ${text}`);
    expect(tracesOf(folder, traces)).toEqual(kept);
    expect(states(folder)).toEqual([]);
  }
});

it('the replies and states of the API’s clients can be erased, and chats keep theirs', async () => {
  const { client, openai, home, context } = await serving();
  await ended(client, await begin(client, 'Stays'));
  const others = states(home);
  await openai.chat.completions.create(chat('Quokka'));
  const { key, sampled } = context.database.prepare('SELECT * FROM api_replies').get();
  expect(states(home)).not.toEqual(others);

  await client.call('api.forget');
  expect(tracesOf(home, [key, sampled])).toEqual([]);
  expect(states(home)).toEqual(others);
});
