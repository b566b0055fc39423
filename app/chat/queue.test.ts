import { renameSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { startTestHost } from '../host/testing/host';
import type { Notice } from '../protocol/system';
import {
  begin,
  ended,
  followUp,
  idsOf,
  reaches,
  shown,
  startWithTiny,
  tinySettings,
} from './testing/chat';

const LONG = { maxTokens: 60 };

describe('an answer', () => {
  it('is saved before it is shown, and records what made it', async () => {
    const { client, context } = await startWithTiny();
    const saved: number[] = [];
    const count = context.database.prepare('SELECT count(*) AS tokens FROM chat_tokens');
    context.on(
      'chat.text',
      ({ tokens }) => tokens > saved.length && saved.push(count.get().tokens),
    );
    let streamed = '';
    client.on('chat.text', ({ answer }) => (streamed += answer));
    const notices: Notice[] = [];
    client.on('system.notice', (notice) => notices.push(notice));

    const turn = await ended(client, await begin(client, 'Hello'));

    expect(turn).toMatchObject({
      status: 'length',
      tokens: 12,
      model: 'tiny',
      device: 'cpu',
      seed: 1,
    });
    expect(saved).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
    expect(streamed).not.toBe('');
    expect(turn.answer).toBe(streamed);
    expect(turn.stats!.bytesRead).toBeGreaterThan(0);
    expect(await client.call('system.activities')).toEqual([]);
    expect(notices.at(-1)).toMatchObject({ title: 'Hello', route: { screen: 'chat', id: '1' } });
  });

  it('goes on after a Stop and after a quit as if unbroken', async () => {
    const { client, home, stop } = await startWithTiny();
    const unbroken = await ended(client, await begin(client, 'Hello', LONG));
    const turn = await begin(client, 'Hello', LONG);
    await reaches(client, 5);
    await client.call('chat.stop', { conversation: turn.conversation });
    expect((await shown(client, turn)).status).toBe('stopped');
    await client.call('chat.continue', { turn: turn.id });
    await reaches(client, 20);
    await stop();

    const next = (await startTestHost({ home })).client;
    expect((await shown(next, turn)).status).toBe('interrupted');
    await next.call('chat.continue', { turn: turn.id });
    expect(await ended(next, turn)).toMatchObject({ answer: unbroken.answer, tokens: 60 });
    expect(await idsOf(next, turn)).toEqual(await idsOf(next, unbroken));
  });

  it('gets as many tokens again when continued at its limit', async () => {
    const { client } = await startWithTiny();
    const whole = await ended(client, await begin(client, 'Hello', { maxTokens: 24 }));
    const turn = await ended(client, await begin(client, 'Hello'));
    await client.call('chat.continue', { turn: turn.id });
    await ended(client, turn);
    expect(await idsOf(client, turn)).toEqual(await idsOf(client, whole));
  });

  it('goes on to a limit that was raised, once for a double click', async () => {
    const { client } = await startWithTiny();
    const turn = await ended(client, await begin(client, 'Hello'));
    const settings = tinySettings({ maxTokens: 30 });
    await client.call('chat.configure', { conversation: turn.conversation, settings });
    await Promise.all([1, 2].map(() => client.call('chat.continue', { turn: turn.id })));
    expect(await ended(client, turn)).toMatchObject({ status: 'length', tokens: 30 });
  });

  it('leaves its reasoning when asked to answer now', async () => {
    const { client } = await startWithTiny();
    const thinking = { effort: 'low', maxTokens: 60 } as const;
    const leftAlone = await ended(client, await begin(client, 'Hello', thinking));
    const turn = await begin(client, 'Hello', thinking);
    await reaches(client, 4);
    await client.call('chat.answerNow', { turn: turn.id });
    const hurried = await ended(client, turn);

    expect(leftAlone.answer).toBe('');
    expect(hurried.answer).not.toBe('');
    expect(hurried.reasoning.length).toBeLessThan(leftAlone.reasoning.length);
    expect(hurried.reasoningSeconds).toBeGreaterThan(0);
  });

  it('fails by naming a model that is gone, and can be tried with another', async () => {
    const { client } = await startWithTiny();
    const turn = await ended(client, await begin(client, 'Hello', { model: 'absent' }));
    expect(turn).toMatchObject({ status: 'failed', error: expect.stringContaining('absent') });

    await client.call('chat.configure', {
      conversation: turn.conversation,
      settings: tinySettings(),
    });
    await client.call('chat.continue', { turn: turn.id });
    expect(await ended(client, turn)).toMatchObject({ model: 'tiny', tokens: 12, error: null });
  });
});

describe('the queue', () => {
  it('answers in order, each message as if it had been sent after the last answer', async () => {
    const { client } = await startWithTiny();
    const patient = await ended(client, await begin(client, 'One'));
    await ended(client, await followUp(client, patient, 'Two'));

    const started = new Set<number>();
    client.on('chat.text', ({ turn }) => started.add(turn));
    const first = await begin(client, 'One');
    const other = await begin(client, 'Another chat');
    const second = await followUp(client, first, 'Two');
    await ended(client, second);

    expect([...started]).toEqual([first.id, other.id, second.id]);
    expect(await idsOf(client, first)).toEqual(await idsOf(client, patient));
  });

  it('lets an answer finish when the message behind it is edited', async () => {
    const { client } = await startWithTiny();
    const first = await begin(client, 'One');
    const second = await followUp(client, first, 'Tow');
    const edit = await client.call('chat.revise', { turn: second.id, prompt: 'Two' });
    expect(await ended(client, edit)).toMatchObject({ tokens: 12 });
    expect(await shown(client, first)).toMatchObject({ status: 'length', tokens: 12 });
  });

  it('goes on past a message that is too long, and gives it back', async () => {
    const { client } = await startWithTiny(1000);
    const first = await begin(client, 'One');
    const long = { prompt: '', attachments: [{ name: 'a.log', text: 'a '.repeat(1000) }] };
    const send = async () =>
      ended(client, await client.call('chat.send', { ...first, message: long }));

    const refused = await send();
    expect(refused).toMatchObject({ tooLong: true, error: expect.stringContaining('context') });
    expect(await client.call('chat.withdraw', { turn: refused.id })).toEqual(long);
    await send();
    const next = await ended(client, await followUp(client, first, 'Two'));
    expect(next).toMatchObject({ error: null, tokens: 12 });
  });

  it('stops the chat that is being answered, wherever the user is', async () => {
    const { client } = await startWithTiny();
    expect(await client.call('chat.stopCurrent')).toBeNull();
    const [first, other] = [await begin(client, 'One', LONG), await begin(client, 'Other')];
    expect(await client.call('chat.stopCurrent')).toMatchObject({ title: 'One', busy: false });
    expect((await shown(client, first)).status).toBe('stopped');
    expect((await ended(client, other)).tokens).toBe(12);
  });

  it('holds a follow-up to an interrupted answer until that is continued', async () => {
    const { client, home, stop } = await startWithTiny();
    const first = await begin(client, 'Hello', LONG);
    const second = await followUp(client, first, 'And?');
    const other = await begin(client, 'Another chat');
    await reaches(client, 3);
    await stop();

    const next = (await startTestHost({ home })).client;
    expect((await ended(next, other)).tokens).toBeGreaterThan(0);
    expect(await shown(next, second)).toMatchObject({ status: 'stopped', tokens: 0 });
    await next.call('chat.continue', { turn: first.id });
    expect((await ended(next, second)).tokens).toBeGreaterThan(0);
    await expect(next.call('chat.continue', { turn: first.id })).rejects.toThrow(
      'at the end of a chat',
    );
  });

  it('waits for a missing drive, and keeps the chat readable', async () => {
    const { client, home, stop, drives } = await startWithTiny();
    const first = await ended(client, await begin(client, 'Hello'));
    await stop();
    renameSync(drives[1]!, `${drives[1]}-away`);

    const next = (await startTestHost({ home })).client;
    const second = await followUp(next, first, 'And?');
    await vi.waitFor(async () => expect((await shown(next, second)).status).toBe('queued'), 10_000);
    expect((await shown(next, first)).answer).toBe(first.answer);

    renameSync(`${drives[1]}-away`, drives[1]!);
    expect(await ended(next, second)).toMatchObject({ error: null, tokens: 12 });
  });
});
