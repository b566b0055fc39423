import { expect, test } from 'vitest';
import { tinyCheckpoint } from '../testing/folders';
import { loadModelText } from '../text/load';
import { CHAT_URL, parseRequest, TEXT_URL } from './openai-request';
import { responseBody } from './openai-response';
import { prepareRequest } from './prepare';

const text = await loadModelText(tinyCheckpoint);
const messages = [{ role: 'user', content: 'Hi' }];
const prepare = (url, body) => prepareRequest(text, parseRequest(url, body));

test("a bare chat gets low effort and the model's sampling", async () => {
  expect(
    await prepare(CHAT_URL, { model: 'any', messages, n: 1, stream: false, seed: null }),
  ).toMatchObject({
    prompt: await text.renderChat(messages, { thinking_effort: 'low' }),
    format: 'chat',
    sampling: { temperature: 1, topP: 0.95, seed: expect.any(Number) },
  });
});

test('every field of a chat takes effect', async () => {
  const options = {
    tools: [{ type: 'function', function: { name: 'f', strict: true } }],
    tool_choice: 'required',
    response_format: { type: 'json_object' },
  };
  const body = {
    ...options,
    messages: [{ role: 'developer', content: 'Be brief.' }],
    reasoning_effort: 'none',
    thinking_token_budget: 7,
    max_tokens: 1,
    max_completion_tokens: 9,
    temperature: 0,
    top_p: 0.5,
    seed: -3,
    stop: 'END',
  };
  expect(await prepare(CHAT_URL, body)).toMatchObject({
    shape: { calls: { required: true, tools: [{ name: 'f', strict: true }] } },
    prompt: await text.renderChat([{ role: 'system', content: 'Be brief.' }], {
      ...options,
      thinking: false,
    }),
    format: 'chat',
    thinking: false,
    maxTokens: 9,
    maxReasoningTokens: 7,
    sampling: { temperature: 0, topP: 0.5, seed: -3 },
    stop: ['END'],
    choices: 1,
  });
});

test.for([['Hi'], [['Hi']], [[72, 105]], [[[72, 105]]]])('the prompt %j', async ([prompt]) => {
  const prepared = await prepare(TEXT_URL, { prompt });
  expect(prepared).toMatchObject({ prompt: [72, 105], format: 'plain', maxTokens: 16 });
});

test.for([
  [{ n: 0 }, 'n'],
  [{ stream: true }, 'stream'],
  [{ presence_penalty: 2.5 }, 'presence_penalty'],
  [{ logit_bias: { a: 1 } }, 'logit_bias.a'],
  [{ typical_p: 0.5 }, 'typical_p'],
  [{ reasoning_effort: 'some' }, 'reasoning_effort'],
  [{ temperature: -1 }, 'temperature'],
  [{ max_tokens: 1.5 }, 'max_tokens'],
  [{ tool_choice: { type: 'function', function: {} } }, 'tool_choice'],
  [{ tools: [{ type: 'function', function: {} }] }, 'tools[0]'],
  [{ response_format: { type: 'json_schema' } }, 'response_format.json_schema'],
  [{ messages: [] }, 'messages'],
  [{ messages: [{ role: 'user', content: [{ type: 'image_url' }] }] }, 'messages[0].content'],
])('%j is refused by name', ([fields, field]) => {
  expect(() => parseRequest(CHAT_URL, { messages, ...fields })).toThrow(
    expect.objectContaining({ field }),
  );
});

test('other routes, several prompts, deep nesting and huge bodies are refused', () => {
  expect(() => parseRequest('/v1/embeddings', {})).toThrow(/^url: /);
  expect(() => parseRequest(TEXT_URL, { prompt: ['a', 'b'] })).toThrow(/^prompt: .*one prompt/);
  const metadata = JSON.parse('['.repeat(100_000) + ']'.repeat(100_000));
  expect(() => parseRequest(CHAT_URL, { messages, metadata })).toThrow(/64 levels/);
  expect(() => parseRequest(TEXT_URL, { prompt: 'x'.repeat(17e6) })).toThrow(/16 MB/);
});

test('a response carries reasoning, calls and usage', () => {
  const called = { name: 'f', arguments: '{}' };
  const reply = { ids: [1, 2, 3], reasoning: 'why', reasoningTokens: 2, stats: null };
  const calling = { ...reply, answer: '', toolCalls: [called], finish: 'tool_calls' };
  const message = {
    role: 'assistant',
    content: null,
    reasoning_content: 'why',
    tool_calls: [{ id: expect.stringMatching(/^call_/), type: 'function', function: called }],
  };
  expect(responseBody('k3', { prompt: [9], format: 'chat' }, calling)).toMatchObject({
    object: 'chat.completion',
    model: 'k3',
    choices: [{ index: 0, finish_reason: 'tool_calls', message }],
    usage: {
      prompt_tokens: 1,
      total_tokens: 4,
      completion_tokens_details: { reasoning_tokens: 2 },
    },
  });
  const plain = { ...reply, answer: 'so', toolCalls: [], finish: 'length' };
  expect(responseBody('k3', { prompt: [9], format: 'plain' }, plain)).toMatchObject({
    object: 'text_completion',
    choices: [{ text: 'so', finish_reason: 'length' }],
  });
});
