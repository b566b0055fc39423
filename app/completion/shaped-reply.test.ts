import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sample } from '../engine/sampling';
import { independentValidator } from '../grammar/testing/validator';
import { hasToken } from '../grammar/token-set';
import { scratchFolder, tinyCheckpoint } from '../testing/folders';
import { testCount } from '../testing/thorough';
import { loadModelText } from '../text/load';
import { decoderFolder } from '../text/testing/decoders';
import { CHAT_URL, parseRequest } from './openai-request';
import { prepareRequest } from './prepare';
import { completeShaped } from './shaped-reply';

const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
const SCHEMAS = {
  get: object({
    city: { type: 'string', maxLength: 4 },
    days: { type: 'integer', maximum: 7, minimum: 1 },
  }),
  get_all: {
    ...object({ unit: { $ref: '#/$defs/unit' } }),
    $defs: { unit: { enum: ['°C', 'K'] } },
  },
};
const toolsOf = (strict?: boolean) =>
  Object.entries(SCHEMAS).map(([name, parameters]) => ({
    type: 'function',
    function: { name, parameters, strict },
  }));
const format = (schema, strict?: boolean) => ({
  type: 'json_schema',
  json_schema: { schema, strict },
});

/** The Qwen3 fixture, with another family's token for calls. */
function withCallToken(spelling: string) {
  const folder = scratchFolder();
  cpSync(decoderFolder('qwen3'), folder, { recursive: true });
  const path = join(folder, 'tokenizer.json');
  const tokenizer = readFileSync(path, 'utf8');
  writeFileSync(
    path,
    tokenizer.replaceAll('<tool_call>', spelling).replaceAll('</tool_call>', '<|2|>'),
  );
  return folder;
}

/** A model that writes `opening`, and then any token that it is allowed. */
async function ask(text, fields, { seed = 1, opening = [] } = {}) {
  const body = { messages: [{ role: 'user', content: 'Hi' }], reasoning_effort: 'none', ...fields };
  const prepared = await prepareRequest(text, parseRequest(CHAT_URL, body));
  const size = Math.max(text.vocabulary, ...text.stopIds) + 8;
  async function generate({ constraint, onToken }) {
    const [ids, due] = [[], [...opening]];
    while (ids.length < 2000) {
      let id = due.shift();
      if (id === undefined) {
        const ruling = (await constraint?.next(ids)) ?? { kind: 'free' };
        if (ruling.kind === 'complete') return { finish: 'stopped' };
        if (ruling.kind === 'free') return { finish: 'stop-token' };
        const logits = Float32Array.from({ length: size }, (_, each) =>
          ruling.allowed && !hasToken(ruling.allowed, each) ? -1e9 : 0,
        );
        id = ruling.id ?? sample(logits, { temperature: 1, topP: 1, seed }, ids.length);
      }
      if (text.stopIds.includes(id)) return { finish: 'stop-token' };
      ids.push(id);
      const verdict = onToken({ id, forced: false });
      if (verdict === 'stop') return { finish: 'stopped' };
      due.push(...(verdict?.force ?? []));
    }
    return { finish: 'length' };
  }
  return completeShaped(generate, text, { ...prepared, model: 'any' });
}

function expectValidCalls({ finish, toolCalls }) {
  expect(finish).toBe('tool_calls');
  for (const call of toolCalls) {
    expect(independentValidator(SCHEMAS[call.name])(call.arguments)).toBe(true);
  }
  return toolCalls.map(({ name }) => name);
}

test.for([
  ['Kimi K3', () => tinyCheckpoint, true],
  ['Qwen', () => decoderFolder('qwen3'), true],
  ['Granite', () => withCallToken('<|tool_call|>'), true],
  ['Llama', () => withCallToken('<|python_tag|>'), false],
  ['a model with no token for calls', () => withCallToken('<|1|>'), true],
])('any tokens that are allowed make valid calls: %s', async ([, folder, callsSeveral]) => {
  const text = await loadModelText(folder());
  const required = { tools: toolsOf(), tool_choice: 'required' };
  const names = [];
  for (let seed = 0; seed < testCount(5, 30); seed++) {
    const reply = await ask(text, required, { seed });
    expect(reply.answer).toBe('');
    names.push(expectValidCalls(reply));
  }
  const seed = Math.max(
    0,
    names.findIndex((called) => called.length > 1),
  );
  const single = await ask(text, { ...required, parallel_tool_calls: false }, { seed });
  expect(expectValidCalls(single)).toHaveLength(1);
  expect(new Set(names.flat()).size).toBe(2);
  expect(names.some((called) => called.length > 1)).toBe(callsSeveral);

  const named = { ...required, tool_choice: { type: 'function', function: { name: 'get' } } };
  const reasoned = await ask(text, { ...named, reasoning_effort: 'low', thinking_token_budget: 3 });
  expect(expectValidCalls(reasoned)).toEqual(['get']);
  expect(reasoned.reasoning).not.toBe('');

  const strict = { tools: toolsOf(true) };
  for (const { start } of text.callNotations)
    expectValidCalls(await ask(text, strict, { opening: start }));
  const talk = await ask(text, strict, { opening: await text.encode('No.') });
  expect(talk).toMatchObject({ finish: 'stop', answer: 'No.' });
});

test('with tools and a format, a reply is one or the other', async () => {
  const text = await loadModelText(tinyCheckpoint);
  const finishes = new Set();
  for (let seed = 0; seed < 8; seed++) {
    const reply = await ask(
      text,
      { tools: toolsOf(), response_format: format(SCHEMAS.get) },
      { seed },
    );
    finishes.add(reply.finish);
    if (reply.finish === 'stop') expect(independentValidator(SCHEMAS.get)(reply.answer)).toBe(true);
    else expectValidCalls(reply);
  }
  expect(finishes.size).toBe(2);
});

test('only a strict shape is refused when it cannot be kept', async () => {
  const text = await loadModelText(decoderFolder('qwen3'));
  const odd = object({ even: { multipleOf: 2 } });
  const free = { opening: await text.encode('Free') };
  expect((await ask(text, { response_format: format(odd) }, free)).answer).toBe('Free');
  await expect(ask(text, { response_format: format(odd, true) })).rejects.toThrow(
    /^response_format: .*multipleOf/,
  );
  const tools = [{ type: 'function', function: { name: 'f', parameters: odd, strict: true } }];
  await expect(ask(text, { tools })).rejects.toThrow(/^tools.f: .*multipleOf/);
  const tool_choice = { type: 'function', function: { name: 'g' } };
  await expect(ask(text, { tools, tool_choice })).rejects.toThrow(/no tool "g"/);
  const bare = { opening: await text.encode('{"name": "get", "arguments": {}}') };
  await expect(ask(text, { tools: toolsOf(true) }, bare)).rejects.toThrow(/breaks its schema/);

  const begun = (content, strict) => ({
    messages: [
      { role: 'user', content: 'Hi' },
      { role: 'assistant', content, partial: true },
    ],
    response_format: format(SCHEMAS.get, strict),
  });
  const { answer } = await ask(text, begun('{"city": "Os', true));
  expect(independentValidator(SCHEMAS.get)(`{"city": "Os${answer}`)).toBe(true);
  expect((await ask(text, begun('Well', false), free)).answer).toBe('Free');
  expect((await ask(text, begun('Well', true), free)).answer).toBe('Free');
  await expect(ask(text, { ...begun('Well', true), continue_final_message: true })).rejects.toThrow(
    /^messages\[1].content/,
  );
});

test('a message that has called a tool is over, even if it is marked partial', async () => {
  const text = await loadModelText(decoderFolder('qwen3'));
  const tool_calls = [{ id: 'a', type: 'function', function: { name: 'get', arguments: '{}' } }];
  const promptOf = async (marks, fields = {}) => {
    const called = { role: 'assistant', content: 'Wait.', tool_calls, ...marks };
    const body = { messages: [{ role: 'user', content: 'Hi' }, called], ...fields };
    return (await prepareRequest(text, parseRequest(CHAT_URL, body), { now: 0 })).prompt;
  };
  expect(await promptOf({ partial: true })).toEqual(await promptOf({}));
  await expect(promptOf({}, { continue_final_message: true })).rejects.toThrow(/called tools/);
});

test('a reply that may have one call ends with its first', async () => {
  const text = await loadModelText(withCallToken('<|tool_call|>'));
  const list = await text.encode('[{"name": "get"}, {"name": "get_all"}]');
  const opening = [...text.callNotations[0].start, ...list];
  const reply = await ask(text, { tools: toolsOf(), parallel_tool_calls: false }, { opening });
  expect(reply).toMatchObject({ toolCalls: [{ name: 'get' }], droppedCalls: true });
});
