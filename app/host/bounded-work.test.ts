import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { chat, send, serving, soon } from '../api/testing/server';
import { OverLimit, TaskThread } from '../base/task-thread';
import { begin, ended, shown, tinySettings } from '../chat/testing/chat';
import { copyCheckpoint, decoderFixture } from '../checkpoint/testing/checkpoints';
import { CHAT_LIMITS } from '../protocol/chat';
import { scratchFolder } from '../testing/folders';
import { startTestHost } from './testing/host';

const JSON_TYPE = { 'content-type': 'application/json' };

const generate = (client, input) =>
  client.call('text.generate', { model: 'tiny', input, maxTokens: 1, sampling: {}, limits: {} });

function jobOf(prompt) {
  const path = join(scratchFolder(), 'prompts.txt');
  writeFileSync(path, prompt);
  return { model: 'tiny', source: { kind: 'lines', path } };
}

test('5 MB for a context of 4,096 tokens is refused cheaply on every route', async () => {
  const { client, url } = await serving({ folder: decoderFixture('qwen3') });
  const tooLong = 'The prompt has more than 4096 tokens; the context of tiny holds 4096.';
  const part = 'many words '.repeat(150_000);
  const text = part.repeat(3);
  const peakBefore = process.resourceUsage().maxRSS;

  for (const [path, param, body] of [
    ['chat/completions', 'messages', chat(text)],
    ['completions', 'prompt', { model: 'tiny', prompt: text }],
  ]) {
    expect(await send(`${url}/${path}`, JSON.stringify(body), JSON_TYPE)).toMatchObject({
      status: 400,
      error: { code: 'context_length_exceeded', param, message: tooLong },
    });
  }

  // A chat searches long files instead, so this is the longest message that can be typed.
  const draft = { prompt: part.slice(0, CHAT_LIMITS.promptLength), attachments: [] };
  const settings = tinySettings();
  const estimate = await client.call('chat.estimate', { conversation: null, settings, draft });
  expect(estimate).toMatchObject({ uncounted: true, promptTokens: 4097, contextTokens: 4096 });
  const turn = await client.call('chat.create', { settings, message: draft });
  expect(await ended(client, turn)).toMatchObject({ status: 'failed', error: tooLong });

  const { problems } = await client.call('batch.preview', jobOf(text));
  expect(problems.first).toEqual([expect.stringContaining(tooLong)]);

  for (const input of [{ chat: text, effort: 'low' }, { prompt: text }]) {
    await expect(generate(client, input)).rejects.toThrow(tooLong);
  }
  const grownKilobytes = process.resourceUsage().maxRSS - peakBefore;
  expect(grownKilobytes).toBeLessThan(400_000);
});

test('a chat template that never ends holds up neither other calls nor a quit', async () => {
  const folder = copyCheckpoint(decoderFixture('qwen3'));
  const loops = '{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}';
  writeFileSync(join(folder, 'chat_template.jinja'), loops);
  const { client, url, home, stop } = await serving({ folder });
  const tasks = vi.spyOn(TaskThread.prototype, 'run');
  onTestFinished(() => tasks.mockRestore());

  const turn = await begin(client, 'Hello');
  await soon(() => expect(tasks.mock.lastCall[0]).toBe('render'));
  const rendering = tasks.mock.results.at(-1).value.catch((reason) => reason);
  const waiting = Promise.allSettled([
    send(`${url}/chat/completions`, JSON.stringify(chat()), JSON_TYPE),
    generate(client, { chat: 'Hello', effort: 'low' }),
    client.call('batch.preview', jobOf('Hello')),
  ]);
  expect((await send(`${url}/models`)).status).toBe(200);

  await client.call('chat.stop', { conversation: turn.conversation });
  expect(await rendering).toBe('stopped');
  await stop();
  await waiting;
  // Each was ended by its caller, and none by the time limit.
  const endings = await Promise.allSettled(tasks.mock.results.map(({ value }) => value));
  expect(endings.filter(({ reason }) => reason instanceof OverLimit)).toEqual([]);
  expect((await shown((await startTestHost({ home })).client, turn)).status).toBe('stopped');
});
