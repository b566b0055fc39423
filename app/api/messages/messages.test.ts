import { AuthenticationError, BadRequestError, NotFoundError } from '@anthropic-ai/sdk';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../testing/folders';
import { writeScriptedModel } from '../testing/scripted-model';
import { send, serving } from '../testing/server';
import { parseMessagesBody } from './request';
import { chatRequestOf } from './translate';

const text = (words) => ({ type: 'text', text: words });
const tools = [{ name: 'weather', input_schema: { type: 'object' } }];
const asked = {
  model: 'tiny',
  system: 'Be brief.',
  messages: [{ role: 'user', content: 'Weather?' }],
  tools,
  thinking: { type: 'enabled', budget_tokens: 1024 },
};
const body = { ...asked, max_tokens: 2000 };

test('thinking and a tool call go there and back, and errors have their own shape', async () => {
  const folder = writeScriptedModel(scratchFolder());
  const { anthropic, url } = await serving({ folder, apiKey: 'secret' });
  const first = await anthropic.messages.create(body);
  const content = [
    { type: 'thinking', thinking: 'Look outside.', signature: expect.stringMatching(/./) },
    { type: 'tool_use', name: 'weather', input: { city: 'Oslo' } },
  ];
  expect(first).toMatchObject({ role: 'assistant', content, stop_reason: 'tool_use' });
  const { input_tokens: promptTokens, output_tokens: written } = first.usage;
  expect(await anthropic.messages.countTokens(asked)).toEqual({ input_tokens: promptTokens });
  expect(await anthropic.messages.stream(body).finalMessage()).toMatchObject({
    content,
    stop_reason: 'tool_use',
    usage: { input_tokens: 1, cache_read_input_tokens: promptTokens - 1, output_tokens: written },
  });

  const result = { type: 'tool_result', tool_use_id: first.content[1].id, content: 'sun' };
  const reply = { role: 'assistant', content: first.content };
  const messages = [...body.messages, reply, { role: 'user', content: [result] }];
  expect(await anthropic.messages.stream({ ...body, messages }).finalMessage()).toMatchObject({
    content: [text('It is sunny.')],
    stop_reason: 'end_turn',
    usage: { cache_read_input_tokens: promptTokens + written },
  });
  const ask = (fields) => anthropic.messages.create({ ...body, ...fields });
  expect(await ask({ messages, stop_sequences: ['rain', 'sun'] })).toMatchObject({
    content: [text('It is ')],
    stop_reason: 'stop_sequence',
    stop_sequence: 'sun',
  });
  expect(
    await ask({ max_tokens: 2, thinking: { type: 'adaptive', display: 'omitted' } }),
  ).toMatchObject({
    content: [{ thinking: '' }],
    stop_reason: 'max_tokens',
  });
  const begun = [...body.messages, { role: 'assistant', content: 'Hot!' }];
  expect((await ask({ messages: begun })).content).toEqual([text('It is sunny.')]);
  expect((await anthropic.models.list()).data).toMatchObject([{ id: 'tiny', type: 'model' }]);

  const user = (given) => ({ messages: [{ role: 'user', content: given }] });
  for (const [fields, kind, type, message] of [
    [{ model: 'claude' }, NotFoundError, 'not_found_error', /Installed: tiny/],
    [{ max_tokens: undefined }, BadRequestError, 'invalid_request_error', /^max_tokens/],
    [user([{ type: 'image' }]), BadRequestError, 'invalid_request_error', /content\[0].type/],
    [user('x'.repeat(5000)), BadRequestError, 'invalid_request_error', /^prompt is too long/],
    [{ container: 'c' }, BadRequestError, 'invalid_request_error', /^container/],
  ]) {
    const error = await ask(fields).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(kind);
    expect(error.error).toMatchObject({
      type: 'error',
      error: { type, message: expect.stringMatching(message) },
    });
  }
  const stranger = anthropic.withOptions({ apiKey: 'wrong' });
  await expect(stranger.messages.create(body)).rejects.toThrow(AuthenticationError);
  for (const route of ['messages', 'messages/count_tokens']) {
    const refusal = async (given, headers = {}) =>
      (await send(`${url}/${route}`, given, { 'x-api-key': 'secret', ...headers })).error;
    expect((await refusal('['.repeat(99))).message).toMatch(/64 levels/);
    expect((await refusal(Buffer.alloc(17e6))).type).toBe('request_too_large');
    expect((await refusal('{}', { origin: 'null' })).type).toBe('permission_error');
  }
});

test("an agent's opening is computed once, and outlasts a long conversation", async () => {
  const { anthropic, client, engine } = await serving();
  const notes = 'Notes on the project. '.repeat(4);
  const ask = (messages, folder = 'A') => {
    const place = { role: 'system', content: `${folder} is the folder. `.repeat(4) };
    const billing = `x-anthropic-billing-header: ${JSON.stringify(messages)};`;
    return anthropic.messages.create({
      model: 'tiny',
      max_tokens: 1,
      system: [text(billing), text('Be brief. '.repeat(7))],
      messages: messages.toSpliced(1, 0, place),
    });
  };
  const opening = (words) => [{ role: 'user', content: [text(notes), text(words)] }];
  const messages = opening('One');
  const { input_tokens: whole } = (await ask(messages)).usage;
  const { storedBytes } = engine.stateUsage();
  await client.call('system.changeSettings', { savedStateBytes: 2 * storedBytes });
  for (let turn = 0; turn < 8; turn++) {
    messages.push({ role: 'assistant', content: 'Yes' }, { role: 'user', content: 'More' });
    await ask(messages);
  }
  const reused = async (...given) => (await ask(...given)).usage.cache_read_input_tokens;
  const shared = await reused(opening('Two'));
  // All but the question, and the tags that end it and open the reply.
  expect(whole - shared).toBeLessThan(60);
  const elsewhere = await reused(opening('Two'), 'B');
  expect(elsewhere).toBeGreaterThan(70);
  expect(elsewhere).toBeLessThan(shared - notes.length);
});

test('a deferred tool is described where it is first named', () => {
  const named = { type: 'tool_reference', tool_name: 'weather' };
  const found = { type: 'tool_result', tool_use_id: 'c', content: [named, named] };
  const given = {
    ...body,
    tools: [{ ...tools[0], defer_loading: true }],
    messages: [{ role: 'user', content: [found] }],
  };
  const chat = chatRequestOf(parseMessagesBody(given, 'answer')).body;
  expect(chat.tools).toEqual([]);
  expect(chat.messages[1].content.match(/"parameters"|is available/g)).toHaveLength(3);
});
