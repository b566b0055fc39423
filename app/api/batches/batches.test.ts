import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import OpenAI, { NotFoundError, toFile } from 'openai';
import { expect, test } from 'vitest';
import { startTestHost } from '../../host/testing/host';
import { chat, collect, send, serving, soon } from '../testing/server';
import { MAX_UPLOADED_BYTES } from './files';

const endpoint = '/v1/chat/completions';
const line = (id, body, url = endpoint) =>
  JSON.stringify({ custom_id: id, method: 'POST', url, body });

async function upload(openai, lines, purpose = 'batch') {
  const file = await toFile(Buffer.from(lines.join('\n')), 'night.jsonl');
  return openai.files.create({ file, purpose });
}

async function submit(openai, lines, more = {}) {
  const { id } = await upload(openai, lines);
  return openai.batches.create({ input_file_id: id, endpoint, completion_window: '24h', ...more });
}

async function linesOf(openai, id) {
  const text = await (await openai.files.content(id)).text();
  return text
    .trim()
    .split('\n')
    .map((entry) => JSON.parse(entry));
}

test('files are uploaded, listed by page, read and deleted', async () => {
  const { openai, home, url } = await serving();
  const files = [
    await upload(openai, ['é']),
    await upload(openai, ['b']),
    await upload(openai, ['c']),
  ];
  expect(files[0]).toMatchObject({
    object: 'file',
    bytes: 2,
    filename: 'night.jsonl',
    purpose: 'batch',
  });
  expect(await openai.files.retrieve(files[0].id)).toEqual(files[0]);
  expect(await (await openai.files.content(files[0].id)).text()).toBe('é');
  expect(await collect(openai.files.list({ limit: 2, order: 'asc' }))).toEqual(files);

  await expect(upload(openai, ['a'], 'fine-tune')).rejects.toMatchObject({ param: 'purpose' });
  expect((await send(`${url}/files`, '{}')).status).toBe(400);
  const cut = '--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\nabc';
  const form = { 'content-type': 'multipart/form-data; boundary=b' };
  expect((await send(`${url}/files`, cut, form)).status).toBe(400);
  await expect(openai.files.content('../tributary.db')).rejects.toThrow(NotFoundError);

  for await (const { id } of openai.files.list({ limit: 1 })) await openai.files.delete(id);
  await expect(openai.files.retrieve(files[0].id)).rejects.toThrow(NotFoundError);
  expect(readdirSync(join(home, 'api-files'))).toEqual([]);
});

test('uploads are refused past their total limit, until one is deleted', async () => {
  const { client, context, home } = await startTestHost();
  const { url } = await client.call('api.configure', { enabled: true, port: 0 });
  const openai = new OpenAI({ baseURL: url, apiKey: 'none', maxRetries: 0 });
  const huge = await upload(openai, ['a']);
  context.database.prepare('UPDATE api_files SET bytes = ?').run(MAX_UPLOADED_BYTES - 3e6);
  const twoMegabytes = () => upload(openai, ['x'.repeat(2e6)]);

  const rivals = await Promise.allSettled([twoMegabytes(), twoMegabytes()]);
  expect(rivals.map(({ status }) => status)).toContain('rejected');
  await expect(upload(openai, ['x'.repeat(2e7)])).rejects.toMatchObject({
    status: 413,
    code: 'uploads_full',
  });
  await upload(openai, ['x'.repeat(1e6)]);
  expect(readdirSync(join(home, 'api-files'))).toHaveLength(
    (await openai.files.list()).data.length,
  );
  await openai.files.delete(huge.id);
  await Promise.all([twoMegabytes(), twoMegabytes()]);
});

test("a batch is one of the window's jobs, and answers as a live request does", async () => {
  const { openai, client } = await serving();
  const lines = [line('a', chat('A')), line('bad', { ...chat(), n: 0 }), line('b', chat('B'))];
  const { id } = await submit(openai, lines, {
    metadata: { night: 'one' },
    output_expires_after: { anchor: 'created_at', seconds: 3600 },
  });
  expect(await client.call('batch.follow', { job: id })).toMatchObject({ name: 'night.jsonl' });
  const [batch, again] = await Promise.all([id, id].map((it) => openai.batches.retrieve(it)));
  expect(batch).toMatchObject({
    status: 'completed',
    endpoint,
    expires_at: null,
    metadata: { night: 'one' },
    request_counts: { total: 3, completed: 2, failed: 1 },
  });
  expect(await collect(openai.batches.list())).toEqual([again]);

  const output = await linesOf(openai, batch.output_file_id);
  expect(output.map((entry) => entry.custom_id)).toEqual(['a', 'b']);
  const live = await openai.chat.completions.create(chat('B'));
  expect(output[1].response.body.choices).toEqual(live.choices);
  expect(await linesOf(openai, batch.error_file_id)).toMatchObject([
    { custom_id: 'bad', response: { status_code: 400 } },
  ]);
  await expect(openai.batches.cancel(id)).rejects.toMatchObject({ status: 400 });

  await client.call('batch.delete', { job: id });
  await expect(openai.batches.retrieve(id)).rejects.toThrow(NotFoundError);
  expect((await openai.files.list({ purpose: 'batch_output' })).data).toEqual([]);
});

test('an input that is not one batch is refused by its line', async () => {
  const { openai, client } = await serving();
  const good = line('a', chat());
  for (const [lines, message] of [
    [[good, 'a,b'], /400 input_file_id: night.jsonl, line 2: Each line/],
    [[good, good], /line 2: custom_id "a" is already used/],
    [[good, line('b', { ...chat(), model: 'other' })], /line 2: a batch has one model/],
    [[good, line('b', chat(), '/v1/completions')], /line 2: url must be/],
    [[line('a', { ...chat(), model: 'other' })], /404 There is no model "other"/],
    [[''], /night.jsonl holds no request/],
  ]) {
    await expect(submit(openai, lines)).rejects.toThrow(message);
  }
  await expect(submit(openai, [good], { input_file_id: 'gone' })).rejects.toThrow(NotFoundError);
  expect(await client.call('batch.list')).toEqual([]);
});

test('a batch goes on when a command serves again, until it is cancelled', async () => {
  const first = await serving();
  const { id } = await submit(first.openai, [line('a', { ...chat(), max_tokens: 1e5 })]);
  await first.stop();
  const { client } = await startTestHost({ home: first.home, resumesWork: false });
  const { url } = await new Promise((onProgress) => {
    const listening = { host: '127.0.0.1', port: 0, apiKey: null };
    client.call('api.serve', listening, { onProgress }).catch(() => {});
  });
  const openai = new OpenAI({ baseURL: url, apiKey: 'none' });
  await soon(async () =>
    expect(await openai.batches.retrieve(id)).toMatchObject({
      status: 'in_progress',
      status_details: 'running',
    }),
  );
  expect(await openai.batches.cancel(id)).toMatchObject({
    status: 'cancelled',
    output_file_id: null,
  });
});
