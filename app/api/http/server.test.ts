import { renameSync } from 'node:fs';
import { AuthenticationError, BadRequestError, NotFoundError } from 'openai';
import { expect, test } from 'vitest';
import { startTestHost } from '../../host/testing/host';
import { decoderFolder } from '../../text/testing/decoders';
import { chat, send, serving, soon } from '../testing/server';

test('errors have the shape and class that the client knows', async () => {
  const { openai } = await serving({ folder: decoderFolder('qwen3') });
  const failure = (fields) =>
    openai.chat.completions.create({ ...chat(), ...fields }).catch((error) => error);
  for (const [fields, param] of [
    [{ n: 0 }, 'n'],
    [{ n: 0, stream: true }, 'n'],
    [{ model: undefined }, 'model'],
    [{ audio: {} }, 'audio'],
    [{ stream: 'yes' }, 'stream'],
    [{ top_logprobs: 2 }, 'top_logprobs'],
    [{ logprobs: true, top_logprobs: 21 }, 'top_logprobs'],
    [{ tool_choice: 'required' }, 'tool_choice'],
    [{ messages: [{ role: 'robot' }] }, 'messages[0].role'],
    [{ ...chat('x'.repeat(5000)), stream: true }, 'messages'],
  ]) {
    const error = await failure(fields);
    expect(error).toBeInstanceOf(BadRequestError);
    expect(error).toMatchObject({ param, type: 'invalid_request_error' });
  }
  const unknown = await failure({ model: 'gpt-4' });
  expect(unknown).toBeInstanceOf(NotFoundError);
  expect(unknown).toMatchObject({
    code: 'model_not_found',
    message: expect.stringMatching(/: tiny/),
  });
  await expect(openai.models.retrieve('gpt-4')).rejects.toThrow(NotFoundError);
  await expect(openai.moderations.create({ input: 'a' })).rejects.toThrow(
    /404 There is no route POST \/v1\/moderations/,
  );
});

test('a missing drive is a 503 that names it', async () => {
  const { openai, model } = await serving();
  const { folder } = model.drives[0];
  renameSync(folder, `${folder}-away`);
  await expect(openai.chat.completions.create(chat())).rejects.toMatchObject({
    status: 503,
    message: expect.stringContaining(folder),
  });
});

test('oversized, deeply nested and malformed bodies are refused, and the server goes on', async () => {
  const { url, openai } = await serving();
  for (const [body, status, message] of [
    [JSON.stringify(chat('x'.repeat(17e6))), 413, /over the limit of 16 MB/],
    ['['.repeat(15e6), 400, /more than 64 levels/],
    [`{"messages":[${'{},'.repeat(4e6)}{}]}`, 400, /more than 200,000 objects/],
    [`{"stop":[${'1,'.repeat(7e6)}1]}`, 400, /more than 1,100,000 values/],
    ['{"model": "tiny", ', 400, /cannot be read as JSON/],
    [Buffer.from('{"model": "\xff"}', 'latin1'), 400, /utf-8/],
    ['', 400, /must be a JSON object/],
    ['[]', 400, /must be a JSON object/],
  ]) {
    const response = await send(`${url}/chat/completions`, body);
    expect(response).toMatchObject({ status, error: { message: expect.stringMatching(message) } });
  }
  expect(await send(`${url}/models/%zz`)).toMatchObject({ status: 400, error: { param: null } });
  const brackets = await openai.chat.completions.create(chat(`\\"${'['.repeat(70)}`));
  expect(brackets.usage.completion_tokens).toBe(12);
});

test('foreign hosts, foreign origins and wrong keys are refused', async () => {
  const { url, openai } = await serving({ apiKey: 'secret' });
  const { origin, port } = new URL(url);
  const outcome = async (headers) => {
    const all = { authorization: 'Bearer secret', ...headers };
    const { status, error } = await send(`${url}/models`, undefined, all);
    return error?.code ?? status;
  };
  expect(await outcome({ origin })).toBe(200);
  expect(await outcome({ host: `LocalHost:${port}` })).toBe(200);
  for (const host of ['site.example', `127.0.0.1.example:${port}`, 'localhost@site.example']) {
    expect(await outcome({ host })).toBe('foreign_host');
  }
  for (const foreign of ['https://site.example', 'null', 'http://127.0.0.1']) {
    expect(await outcome({ origin: foreign })).toBe('foreign_origin');
  }
  expect(await outcome({ authorization: '' })).toBe('invalid_api_key');
  await expect(openai.withOptions({ apiKey: 'secre' }).files.list()).rejects.toThrow(
    AuthenticationError,
  );
});

test('the server is off until it is switched on, and then comes back with the app', async () => {
  const first = await startTestHost();
  expect(await first.client.call('api.status')).toMatchObject({ enabled: false, url: null });
  await expect(first.client.call('api.configure', { network: true })).rejects.toThrow(/API key/);
  const open = { host: '0.0.0.0', port: 0, apiKey: null };
  await expect(first.client.call('api.serve', open)).rejects.toThrow(/needs an API key/);
  await first.client.call('api.configure', { enabled: true, port: 0 });
  await first.stop();

  const command = await startTestHost({ home: first.home, resumesWork: false });
  expect(await command.client.call('api.status')).toMatchObject({ enabled: true, url: null });
  await command.stop();

  const { client } = await startTestHost({ home: first.home });
  const { url } = await client.call('api.status');
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/v1$/);
  const other = await startTestHost();
  const port = Number(new URL(url).port);
  expect(await other.client.call('api.configure', { enabled: true, port })).toMatchObject({
    url: null,
    problem: `Cannot listen on port ${port} of 127.0.0.1: it is in use.`,
  });
  expect((await send(`${url}/models`)).status).toBe(200);
  await client.call('api.configure', { enabled: false });
  await soon(() => expect(send(`${url}/models`)).rejects.toThrow(/ECONNREFUSED/));
});
