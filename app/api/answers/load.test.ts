import { APIConnectionTimeoutError, APIError, RateLimitError } from 'openai';
import { expect, test, vi } from 'vitest';
import { chat, collect, holdEngine, serving, soon } from '../testing/server';
import { MAX_OPEN_REQUESTS } from './open-requests';

const post = (url, body) =>
  fetch(`${url}/chat/completions`, { method: 'POST', body: JSON.stringify(body) });

test('headers and keep-alives come while the engine is silent', async () => {
  const { url, engine } = await serving();
  const { release } = holdEngine(engine);
  const responses = await Promise.all(
    [false, true].map((stream) => post(url, { ...chat(), stream })),
  );
  const [whole, streamed] = responses.map(({ body }) =>
    body.pipeThrough(new TextDecoderStream()).values(),
  );
  expect((await whole.next()).value).toMatch(/^\n+$/);
  let opening = '';
  for (let reads = 0; reads < 2 && !opening.includes(': keep-alive\n\n'); reads++) {
    opening += (await streamed.next()).value;
  }
  expect(opening).toContain(': keep-alive\n\n');
  release();
  expect(JSON.parse((await collect(whole)).join('')).usage.completion_tokens).toBe(12);
  expect((await collect(streamed)).join('')).toMatch(/data: \[DONE]\n\n$/);
});

test('a client that times out and retries takes over the work on its prompt', async () => {
  const { openai, engine } = await serving();
  await openai.completions.create({ model: 'tiny', prompt: 'Load the tokenizer', max_tokens: 1 });
  const before = engine.snapshot().totals.promptTokens;
  const { release, requests } = holdEngine(engine);
  await expect(openai.chat.completions.create(chat(), { timeout: 300 })).rejects.toThrow(
    APIConnectionTimeoutError,
  );
  await soon(() => expect(requests()).toHaveLength(1));
  await openai.models.list();
  const retry = await openai.chat.completions.create(chat()).asResponse();
  release();
  const { usage } = await retry.json();
  expect(usage.completion_tokens).toBe(12);
  expect(requests()).toHaveLength(1);
  expect(engine.snapshot().totals.promptTokens - before).toBe(usage.prompt_tokens);
});

test('a deserted request ends after its prompt, whose state serves a later retry', async () => {
  const { openai, engine } = await serving();
  const { release } = holdEngine(engine);
  const endless = await openai.chat.completions.create({
    ...chat(),
    max_tokens: 1e5,
    stream: true,
  });
  endless.controller.abort();
  release();
  await soon(() => expect(engine.snapshot().totals.generatedTokens).toBeGreaterThan(0));
  await soon(() => expect(engine.snapshot()).toMatchObject({ running: 0, waiting: 0 }));
  const { usage } = await openai.chat.completions.create(chat());
  expect(usage.prompt_tokens_details.cached_tokens).toBe(usage.prompt_tokens - 1);
});

test('a full queue answers 429, and gives away the place of a client that has left', async () => {
  const { openai, engine } = await serving();
  const { release, requests } = holdEngine(engine);
  const open = (prompt) => openai.completions.create({ model: 'tiny', prompt, stream: true });
  const streams = [];
  for (let at = 0; at < MAX_OPEN_REQUESTS; at++) streams.push(await open(`${at}`));
  const refusal = await open('More').catch((error) => error);
  expect(refusal).toBeInstanceOf(RateLimitError);
  expect(refusal.headers.get('retry-after')).toBe('10');

  streams[0].controller.abort();
  const admitted = await soon(() => open('More'));
  expect(requests()[0].signal.aborted).toBe(true);
  release();
  expect((await collect(admitted)).at(-1).choices[0].finish_reason).toBe('length');
});

test('50 clients, some leaving, get the answers they would alone, and memory comes back', async () => {
  const { openai, engine, client } = await serving();
  await client.call('system.changeSettings', { savedStateBytes: 0, threads: 1 });
  const bodies = Array.from({ length: 50 }, (_, seed) => ({
    model: 'tiny',
    prompt: `Client ${seed}`,
    max_tokens: 8,
    seed,
  }));
  const alone = [];
  for (const body of bodies) alone.push((await openai.completions.create(body)).choices[0].text);
  expect(new Set(alone).size).toBeGreaterThan(40);
  const before = engine.snapshot();

  const outcomes = await Promise.all(
    bodies.map(async (body, at) => {
      const leaves = at % 5 === 0;
      try {
        const max_tokens = leaves ? 1e5 : body.max_tokens;
        let text = '';
        for await (const chunk of await openai.completions.create({
          ...body,
          max_tokens,
          stream: true,
        })) {
          if (leaves) return 'left';
          text += chunk.choices[0].text;
        }
        return text === alone[at] ? 'same' : 'different';
      } catch (error) {
        return error.status;
      }
    }),
  );
  expect(outcomes.filter((outcome) => !['same', 'left', 429].includes(outcome))).toEqual([]);
  const answered = outcomes.filter((outcome) => outcome === 'same').length;
  expect(answered).toBeGreaterThanOrEqual(MAX_OPEN_REQUESTS - 10);
  await soon(() => expect(engine.snapshot()).toMatchObject({ running: 0, waiting: 0 }));
  // One after another, they would have taken a step for each token.
  expect(engine.snapshot().totals.steps - before.totals.steps).toBeLessThan(answered * 4);

  await openai.completions.create(bodies.at(-1));
  const { sequences, work } = before.loaded.counters.memory;
  expect(engine.snapshot().loaded.counters.memory).toMatchObject({ sequences, work });
});

test('open requests are listed, count against one limit on every route, and can be stopped', async () => {
  const { openai, anthropic, engine, client } = await serving();
  const listed = async () => (await client.call('api.requests')).requests;
  await openai.chat.completions.create(chat());
  const { usage } = await openai.chat.completions.create(chat());
  await openai.responses.create({ model: 'tiny', input: 1 }).catch(() => {});
  const promptTokens = usage.prompt_tokens;
  expect(await listed()).toMatchObject([
    { route: '/v1/responses', outcome: 'failed', problem: expect.stringMatching(/^input: /) },
    { client: 'OpenAI/JS', outcome: 'answered', promptTokens, reusedTokens: promptTokens - 1 },
    { model: 'tiny', reusedTokens: 0, outputTokens: 12, firstTokenAt: expect.any(Number) },
  ]);

  const { release } = holdEngine(engine);
  const message = { model: 'tiny', messages: chat().messages, max_tokens: 1 };
  const stream = await anthropic.messages.create({ ...message, stream: true });
  const [{ id, outcome }] = await listed();
  expect(outcome).toBeNull();
  const others = [];
  for (let at = 1; at < MAX_OPEN_REQUESTS; at++) {
    others.push(await openai.completions.create({ model: 'tiny', prompt: [at], stream: true }));
  }
  const full = { status: 429, error: { error: { type: 'rate_limit_error' } } };
  await expect(anthropic.messages.create(message)).rejects.toMatchObject(full);
  await expect(anthropic.messages.countTokens(message)).rejects.toMatchObject(full);
  await expect(openai.responses.create({ model: 'tiny', input: '' })).rejects.toThrow(/^429/);

  for (const open of await listed()) await client.call('api.stopRequest', { id: open.id });
  release();
  await expect(collect(stream)).rejects.toThrow(/stopped in the settings/);
  await expect(anthropic.messages.create(message)).rejects.toThrow(/^400.*stopped/);
  for (const other of others) await expect(collect(other)).rejects.toThrow(/stopped/);
  expect((await listed()).filter((ended) => ended.outcome === 'stopped')).toHaveLength(20);
  await client.call('api.forget');
  expect((await listed()).find((ended) => ended.id >= id)).toBeUndefined();
});

test('a fault after the headers makes every client raise', async () => {
  const { openai, anthropic, engine } = await serving();
  let reject;
  const promise = new Promise((_, fail) => (reject = fail));
  vi.spyOn(engine, 'generate').mockReturnValue(promise);
  const message = { model: 'tiny', messages: chat().messages, max_tokens: 1 };
  const response = { model: 'tiny', input: 'Hello' };
  const wholes = [
    openai.chat.completions.create(chat()),
    openai.responses.create(response),
    anthropic.messages.create(message),
  ];
  for (const whole of wholes) expect((await whole.asResponse()).status).toBe(200);
  const streams = [
    await openai.responses.create({ ...response, stream: true }),
    await anthropic.messages.create({ ...message, stream: true }),
  ];
  reject(new Error('A chunk is damaged.'));
  for (const whole of wholes) await expect(whole).rejects.toThrow(/terminated|Connection/);
  for (const stream of streams) await expect(collect(stream)).rejects.toThrow(/chunk is damaged/);
});

test('a fault in the engine reaches the client, streamed or not', async () => {
  const { openai, engine } = await serving();
  vi.spyOn(engine, 'generate').mockRejectedValue(new Error('A chunk is damaged.'));
  await expect(openai.chat.completions.create(chat())).rejects.toMatchObject({
    status: 500,
    error: { type: 'server_error', message: 'A chunk is damaged.' },
  });
  const stream = await openai.chat.completions.create({ ...chat(), stream: true });
  await expect(collect(stream)).rejects.toSatisfy(
    (error) => error instanceof APIError && error.message === 'A chunk is damaged.',
  );
});
