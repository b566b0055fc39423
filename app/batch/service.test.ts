import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { describe, expect, test } from 'vitest';
import { startWithTiny } from '../chat/testing/chat';
import { wordFile } from '../documents/testing/files';
import { startTestHost } from '../host/testing/host';
import type { Client } from '../protocol/client';
import { scratchFolder } from '../testing/folders';
import { chatLine, fileWith, folderWith, jsonLines, parseLines, textLine } from './testing/inputs';
import { alone, answers, done, mixedLines, specFor, summary, until } from './testing/jobs';

const lines = mixedLines(9);
const slowLines = mixedLines(3, 80).slice(1);

async function eachAlone(client: Client, requests: typeof lines) {
  const results = [];
  for (const line of requests) results.push(await alone(client, line));
  return results;
}

function laterHours() {
  const inHours = (hours: number) =>
    new Date(Date.now() + hours * 3600_000).toTimeString().slice(0, 5);
  return { from: inHours(2), to: inHours(3) };
}

async function hasTokens(client: Client, job: string) {
  const tokens = async () =>
    (await client.call('batch.rows', { job, positions: [0] }))[0].outputTokens;
  await expect.poll(tokens, { interval: 5, timeout: 60_000 }).toBeGreaterThan(0);
}

test('every result is that of its request run alone with its seed', async () => {
  const { client } = await startWithTiny();
  const notices = [];
  client.on('system.notice', (notice) => notices.push(notice));
  const { id } = await client.call('batch.create', specFor(lines, { name: 'Mixed' }));
  await done(client, id);

  const expected = await eachAlone(client, lines);
  expect(new Set(expected.map(({ answer }) => answer)).size).toBe(lines.length);
  expect(await answers(client, id)).toEqual(expected);
  expect(notices.at(-1)).toMatchObject({
    title: 'Mixed is done',
    body: expect.stringMatching(/^9 of 9 answered/),
  });
  expect(await client.call('system.activities')).toEqual([]);
  expect(await client.call('batch.search', { job: id, text: 'CASE 7' })).toEqual([7]);
  const points = await client.call('batch.throughput', { job: id });
  expect(points.some((point) => point.outputTokensPerSecond > 0)).toBe(true);
});

test('the preview counts the tokens that the job then uses', async () => {
  const { client } = await startWithTiny();
  const spec = specFor([...lines.slice(1, 5), chatLine('bad', 'Hi', { n: 0 })]);
  const preview = await client.call('batch.preview', spec);
  expect(await client.call('batch.list')).toEqual([]);
  expect(preview.prompts.map(({ customId }) => customId)).toEqual(['r1', 'r2', 'r3']);
  expect(preview.problems.first).toEqual([expect.stringMatching(/in.jsonl, line 5: n: /)]);
  expect(preview.forecast.finishAt).toBeGreaterThanOrEqual(Date.now() - 1000);

  const output = join(scratchFolder(), 'out.jsonl');
  await done(client, (await client.call('batch.create', { ...spec, output })).id);
  const used = parseLines(readFileSync(output, 'utf8')).map(
    (line) => line.response.body.usage?.prompt_tokens ?? 0,
  );
  expect(preview).toMatchObject({ requests: 5, promptTokens: used.reduce((a, b) => a + b) });
});

test('bad requests fail alone, and a retry runs only those that could now succeed', async () => {
  const { client } = await startWithTiny();
  const { contextLength } = await client.call('models.get', { name: 'tiny' });
  const long = (tokens: number) => Array<number>(tokens).fill(7);
  await client.call('system.changeSettings', { memoryBytes: process.memoryUsage.rss() + 400e6 });
  const spec = specFor([
    textLine('past the context', long(contextLength + 1)),
    textLine('past the memory', long(contextLength - 100), { max_tokens: 2 }),
    lines[1],
  ]);
  const { id } = await client.call('batch.create', spec);
  expect(await done(client, id)).toMatchObject({ succeeded: 1, failed: 2 });
  const before = await answers(client, id);
  expect(before.map(({ answer }) => answer)).toEqual([
    expect.stringContaining(`line 1: The prompt has ${contextLength + 1} tokens`),
    expect.stringMatching(/line 2: A memory budget of .* is too small/),
    (await alone(client, lines[1])).answer,
  ]);
  expect(await client.call('batch.search', { job: id, text: '', state: 'failed' })).toEqual([0, 1]);

  await client.call('batch.reschedule', { job: id, schedule: { mainsOnly: true } });
  await client.call('system.reportPower', { onBattery: true });
  await client.call('batch.retry', { job: id });
  expect(await summary(client, id)).toMatchObject({ state: 'waiting', succeeded: 1, failed: 1 });
});

test('a trial runs three requests whatever the hours, and resuming runs the rest', async () => {
  const { client } = await startWithTiny();
  const spec = specFor(lines.slice(1, 6), { schedule: { hours: laterHours() } });
  const { id } = await client.call('batch.create', { ...spec, trial: true });
  expect(await client.call('batch.follow', { job: id })).toMatchObject({
    state: 'paused',
    succeeded: 3,
  });
  await client.call('batch.resume', { job: id });
  expect((await summary(client, id)).state).toBe('waiting');
  await client.call('batch.reschedule', { job: id, schedule: {} });
  expect(await done(client, id)).toMatchObject({ succeeded: 5 });
});

describe('a job that is interrupted gives the same results', () => {
  async function started() {
    const host = await startWithTiny();
    const { id } = await host.client.call('batch.create', specFor(slowLines));
    await hasTokens(host.client, id);
    return { ...host, id };
  }

  async function expectUnbroken(client: Client, id: string) {
    await done(client, id);
    expect(await answers(client, id)).toEqual(await eachAlone(client, slowLines));
  }

  test('by a pause, which saves its states and shows its text so far', async () => {
    const { client, id } = await started();
    await client.call('batch.pause', { job: id });
    expect(await summary(client, id)).toMatchObject({ state: 'paused', succeeded: 0 });
    expect((await client.call('engine.stateUsage')).writtenTodayBytes).toBeGreaterThan(0);
    const [soFar] = await answers(client, id);
    await client.call('batch.resume', { job: id });
    await expectUnbroken(client, id);
    expect((await answers(client, id))[0].answer.startsWith(soFar.answer)).toBe(true);
    expect((await client.call('engine.stateUsage')).storedBytes).toBe(0);
  });

  test('by a quit, after which the app goes on with it and a one-off command does not', async () => {
    const { home, stop, id } = await started();
    await stop();
    const command = await startTestHost({ home, resumesWork: false });
    await alone(command.client, lines[1]);
    expect(await summary(command.client, id)).toMatchObject({ state: 'queued', succeeded: 0 });
    await command.stop();
    await expectUnbroken((await startTestHost({ home })).client, id);
  });

  test('by a request from a chat, which goes first', async () => {
    const { client, id } = await started();
    await alone(client, lines[1]);
    expect((await summary(client, id)).succeeded).toBe(0);
    await expectUnbroken(client, id);
  });
});

test('a missing drive holds the job, fails no request, and the job goes on when it is back', async () => {
  const { client, drives } = await startWithTiny();
  await client.call('system.reportPower', { onBattery: true });
  const { id } = await client.call(
    'batch.create',
    specFor(lines.slice(1, 3), { schedule: { mainsOnly: true } }),
  );
  renameSync(drives[1], `${drives[1]} away`);
  await client.call('system.reportPower', { onBattery: false });
  const held = await until(client, id, ({ reason }) => Boolean(reason?.includes(drives[1])));
  expect(held).toMatchObject({ state: 'waiting', failed: 0 });
  renameSync(`${drives[1]} away`, drives[1]);
  expect(await done(client, id)).toMatchObject({ succeeded: 2 });
});

test('a job that waits for its hours or for mains lets the next one run', async () => {
  const { client } = await startWithTiny();
  const hours = laterHours();
  const create = async (schedule: object) =>
    (await client.call('batch.create', specFor([lines[1]], { schedule }))).id;
  await client.call('system.reportPower', { onBattery: true });
  const [later, onMains, now] = [
    await create({ hours }),
    await create({ mainsOnly: true }),
    await create({}),
  ];
  await done(client, now);
  expect(await summary(client, later)).toMatchObject({ reason: `Waiting until ${hours.from}` });
  expect(await summary(client, onMains)).toMatchObject({ reason: 'Waiting for mains power' });
  expect(await client.call('system.activities')).toEqual([]);

  await client.call('system.reportPower', { onBattery: false });
  await done(client, onMains);
  expect(await client.call('system.activities')).toMatchObject([
    { label: 'Waiting to start a job' },
  ]);
  await client.call('batch.reschedule', { job: later, schedule: {} });
  await done(client, later);
});

test('a forecast starts after the jobs ahead, and counts what will miss the deadline', async () => {
  const { client } = await startWithTiny();
  const hours = laterHours();
  const create = async (schedule: object) => {
    const { id } = await client.call('batch.create', specFor(lines, { schedule }));
    return (await until(client, id, ({ forecast }) => forecast !== null)).forecast;
  };
  const first = await create({ hours });
  expect(new Date(first.startAt).toTimeString().slice(0, 5)).toBe(hours.from);
  const schedule = { hours, deadline: first.finishAt };
  const { forecast } = await client.call('batch.preview', specFor(lines, { schedule }));
  const behind = { startAt: first.finishAt, readyByCheckpoint: 0, pastDeadline: lines.length };
  expect(forecast).toMatchObject(behind);
  expect(await create(schedule)).toMatchObject(behind);
});

test.each(['cancel', 'pause'] as const)(
  'after %s, a retry runs only the failures',
  async (verb) => {
    const { client } = await startWithTiny();
    const schema = { type: 'object', properties: { ok: { type: 'boolean' } }, required: ['ok'] };
    const settings = { maxTokens: 1, reasoningEffort: 'none', answer: { kind: 'schema', schema } };
    const source = { kind: 'lines', path: fileWith('in.txt', 'a\nb\nc\nd\ne\n') };
    const spec = { model: 'tiny', source, settings, trial: true };
    const { id: job } = await client.call('batch.create', spec);
    expect(await client.call('batch.follow', { job })).toMatchObject({ failed: 3 });
    await client.call(`batch.${verb}`, { job });
    const { state } = await summary(client, job);
    await client.call('batch.retry', { job, maxTokens: 2 });
    expect(await client.call('batch.follow', { job })).toMatchObject({
      state,
      failed: 3,
      cutOffAt: 2,
    });
    await client.call('batch.resume', { job });
    expect(await done(client, job)).toMatchObject({ failed: 5 });
  },
);

test('cancelling or deleting a running job starts the next in the queue', async () => {
  const { client } = await startWithTiny();
  const create = async (requests: unknown[]) =>
    (await client.call('batch.create', specFor(requests))).id;
  const endless = [textLine('a', 'On and on', { max_tokens: 5000, temperature: 0 })];
  const [first, second, third] = [
    await create(endless),
    await create(endless),
    await create([lines[1]]),
  ];
  await hasTokens(client, first);
  expect((await summary(client, second)).state).toBe('queued');
  await client.call('batch.cancel', { job: first });
  await hasTokens(client, second);
  await client.call('batch.delete', { job: second });
  await done(client, third);
  expect((await client.call('batch.list')).map(({ state }) => state)).toEqual([
    'done',
    'cancelled',
  ]);
});

test("a cluster's output finishes a job that is running", async () => {
  const { client } = await startWithTiny();
  const { id } = await client.call('batch.create', specFor(slowLines));
  await hasTokens(client, id);
  const body = { choices: [{ text: 'From afar', finish_reason: 'stop' }] };
  const output = slowLines.map(({ custom_id }) => ({
    custom_id,
    response: { status_code: 200, body },
  }));
  await client.call('batch.import', { job: id, path: fileWith('done.jsonl', jsonLines(output)) });
  expect(await summary(client, id)).toMatchObject({ state: 'done', succeeded: 2 });
  expect((await answers(client, id))[1].answer).toBe('From afar');
});

test('a job that version 0.1.0 began goes on, though its folder now gives other requests', async () => {
  const { client, home } = await startWithTiny();
  const path = folderWith({ 'a.html': '<p>One', 'b.docx': wordFile(['Two']) });
  const create = async (output: string, asSource?: boolean) => {
    const source = { kind: 'folder', path, template: '{{content}}', asSource } as const;
    const spec = { model: 'tiny', source, settings: { maxTokens: 1 }, output };
    return done(client, (await client.call('batch.create', spec)).id);
  };
  const [old, recent] = ['old.csv', 'recent.csv'].map((name) => join(scratchFolder(), name));
  const begun = await create(old, true);
  const database = new DatabaseSync(join(home, 'tributary.db'));
  database.exec('DELETE FROM batch_readings');
  database.close();

  for (let again = 0; again < 2; again++) expect((await create(old)).id).toBe(begun.id);
  expect((await client.call('batch.skipped', { job: begun.id })).first).toEqual([
    expect.stringContaining('an earlier one began the job'),
    expect.stringContaining('b.docx'),
  ]);
  await create(recent, true);
  expect((await create(recent)).requests).toBe(2);
});
