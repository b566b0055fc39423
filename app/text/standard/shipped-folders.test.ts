import fc from 'fast-check';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../testing/folders';
import { loadModelText } from '../load';
import { emptyReply, extendReply } from '../model-text';
import { decoderFolder } from '../testing/decoders';
import { parseAll } from '../testing/vectors';
import { compileTemplate } from './jinja';
import { SpelledCalls } from './spelled-calls';
import { toolSchemas } from './written-calls';

const [START, END, CALL, END_CALL] = [280, 281, 284, 285];
const question = { role: 'user', content: 'Hi' };
const properties = {
  city: { type: 'string' },
  days: { type: 'integer' },
  unit: { anyOf: [{ type: 'string' }, { type: 'null' }] },
  exact: { type: 'boolean' },
  tags: { type: 'array' },
};
const tools = [{ type: 'function', function: { name: 'weather', parameters: { properties } } }];
const oslo = { name: 'weather', arguments: '{"city":"Oslo"}' };

/** The qwen3 fixture without its template, and with these files. */
function shipped(files) {
  const folder = scratchFolder();
  cpSync(decoderFolder('qwen3'), folder, { recursive: true });
  rmSync(join(folder, 'chat_template.jinja'));
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder, name), content.trim ? content : JSON.stringify(content));
  }
  return loadModelText(folder);
}

async function rendered(text, messages, options) {
  return parseAll(text.plainParser(), await text.renderChat(messages, options)).answer;
}

test.for([
  ['config.json', { eos_token_id: END }],
  ['tokenizer_config.json', { eos_token: '<|im_end|>' }],
  ['special_tokens_map.json', { eos_token: { content: '<|im_end|>' } }],
  ['chat_template.jinja', '{{ messages[0].content }}<|im_end|>'],
])('an end of turn that only %s names still ends an answer', async ([file, content]) => {
  const silent = { 'config.json': {}, 'tokenizer_config.json': {} };
  const generation = { 'generation_config.json': { eos_token_id: [START] } };
  const text = await shipped({ ...silent, ...generation, [file]: content });
  expect(text.stopIds).toEqual([START, END]);
});

const named = [
  { name: 'tool_use', template: '{{ tools | length }} tool' },
  { name: 'default', template: 'none' },
];

test.for([
  ['chat_template.json', { chat_template: named }],
  ['chat_template.json', `\uFEFF${JSON.stringify({ chat_template: named })}`],
  ['tokenizer_config.json', { chat_template: named }],
])('templates in %s are chosen by whether tools are offered', async ([file, content]) => {
  const text = await shipped({ [file]: content });
  expect(await rendered(text, [question], { tools })).toBe('1 tool');
  expect(await rendered(text, [question], { tools, tool_choice: 'none' })).toBe('none');
  expect(await rendered(text, [question], {})).toBe('none');
});

test('a template that leaves out past calls gets them as text', async () => {
  const template = '{{ "<|tool_call|>" if tools }}:{{ messages[1].content }}';
  const text = await shipped({ 'chat_template.json': { chat_template: template } });
  const called = { role: 'assistant', tool_calls: [{ function: oslo }] };
  expect(await rendered(text, [question, called], { tools })).toBe(
    '<|tool_call|>:<|tool_call|>[{"name":"weather","arguments":{"city":"Oslo"}}]',
  );
});

// As Python's Jinja 3.1 renders them.
test.for([
  ["{{ ['a', 'b'] | reject('equalto', 'a') | join(', ') }}", 'b'],
  ["{{ [0, 1, 2, 3] | select | reject('in', [2]) | select('odd') | list | string }}", '[1, 3]'],
  ["{{ all | selectattr('n', 'gt', 1) | map(attribute='s') | map('upper') | first }}", 'B'],
  ["{{ all | rejectattr('x', 'undefined') | list | length }}", '0'],
  ['{{ all[0] | string }}', `{'n': 1, 's': "a'", 'on': True, 'no': None}`],
  ['{{ none | string ~ true ~ missing | string ~ 1.0 }}', 'NoneTrue1.0'],
  ["{{ missing | d('x') }}{{ '' | default('y', true) }}{{ [2, 7] | max }}", 'xy7'],
  ["{{ 'yes' if [1] in [[1]] and all[0] is iterable }}\r\n{{ 'n' in all[0] and 1 }}", 'yes\n1'],
])('%s', ([source, expected]) => {
  const all = [
    { n: 1, s: "a'", on: true, no: null },
    { n: 2, s: 'b' },
  ];
  expect(compileTemplate(source)({ all })).toBe(expected);
});

const json = '{"name": "weather", "arguments": {"city": "Oslo"}}';
const llama = json.replace('arguments', 'parameters');
const xml = (parameters) =>
  `<function=weather>\n${Object.entries(parameters)
    .map(([key, value]) => `<parameter=${key}>\n${value}\n</parameter>\n`)
    .join('')}</function>`;

function readInPieces(text, sizes, cutShort = false, offered = tools) {
  const [calls, reply] = [new SpelledCalls(toolSchemas(offered)), emptyReply()];
  for (let at = 0, piece = 0; at < text.length; piece++) {
    extendReply(reply, calls.push(text.slice(at, (at += sizes[piece % sizes.length]))));
  }
  extendReply(reply, calls.end(cutShort));
  return [reply.answer, reply.toolCalls];
}

test.for([
  [`<tool_call>[${json}, ${json}]`, '', 2],
  [`a < b <tool_call>\n${json}\n</tool_call>\n<tool_call>${json}</tool_call>\nok`, 'a < b ok', 2],
  [llama, '', 1],
  [`\n${llama}; {"type": "function", ${llama.slice(1)}`, '', 2],
  [`So.<tool_call>\n${xml({ city: 'Oslo' })}\n</tool_call>`, 'So.', 1],
  [xml({ city: 'Oslo' }), '', 1],
  ['{"name": "Ada"}'],
  [`${llama} is how to call it`],
  [`Write ${llama}`],
  ['<tool_call>weather()</tool_call> and <tool'],
])(
  'the plain text %j gives the same calls however it is cut',
  ([text, answer = text, count = 0]) => {
    const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
    const reads = fc.property(sizes, (cuts) => {
      expect(readInPieces(text, cuts)).toEqual([answer, Array(count).fill(oslo)]);
      expect(readInPieces(text, cuts, false, [])).toEqual([text, []]);
    });
    fc.assert(reads, { seed: 1, numRuns: 20, examples: [[[1]]] });
  },
);

test('a spelled call that is cut short is dropped, and other JSON is kept', () => {
  expect(readInPieces(`So.<tool_call>${json}`, [3], true)).toEqual(['So.', []]);
  expect(readInPieces('{"name": "Ad', [3], true)).toEqual(['{"name": "Ad', []]);
});

test("Qwen3-Coder's arguments take the types that the tool declares", async () => {
  const text = await shipped({});
  const written = {
    city: '007',
    days: 7,
    unit: 'None',
    exact: 'True',
    tags: '["a"]',
    more: ' <b>\n',
  };
  const ids = [CALL, ...(await text.encode(`\n${xml(written)}\n`)), END_CALL];
  const [call] = parseAll(text.chatParser([], tools), ids).toolCalls;
  const typed = { city: '007', days: 7, unit: null, exact: true, tags: ['a'], more: ' <b>\n' };
  expect(JSON.parse(call.arguments)).toEqual(typed);
  expect(readInPieces(xml({ city: 7 }), [9])[1][0].arguments).toBe('{"city":"7"}');
});

test("Llama 3's calls are read after its tag, and without it", async () => {
  const tokenizer = readFileSync(join(decoderFolder('qwen3'), 'tokenizer.json'), 'utf8');
  const text = await shipped({
    'tokenizer.json': tokenizer.replace('<tool_call>', '<|python_tag|>'),
  });
  const ids = await text.encode(llama);
  for (const reply of [ids, [CALL, ...ids]]) {
    const parsed = parseAll(text.chatParser([], tools), reply);
    expect(parsed).toMatchObject({ answer: '', toolCalls: [oslo] });
  }
});
