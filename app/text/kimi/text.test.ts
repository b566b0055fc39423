import fc from 'fast-check';
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchFolder, tinyCheckpoint, tinyKimi31 } from '../../testing/folders';
import { effortOptions } from '../../completion/settings';
import { loadModelText } from '../load';
import { chatOptions } from '../messages';
import { parseAll } from '../testing/vectors';
import { xtml } from '../testing/xtml';
import { parseWith } from '../validation';

const END_OF_MESSAGE = 258;
const text = await loadModelText(tinyCheckpoint);
const question = { role: 'user', content: 'Hi' };
const prompt = await text.renderChat([question]);
const read = (markup, options) => parseAll(text.chatParser(prompt), xtml(markup), options);
const call = (body) => `<tools><call tool="f" index="1">${body}</call></tools>`;

describe('reading a reply', () => {
  test.for([
    ['a well-formed one', 'why</think><response>so</response></message>'],
    ['no </think>', 'why<response>so</response></message>'],
    ['no separator after </think', 'why</think<response>so</response></message>'],
    ['text straight after </think', 'why</thinkso</message>'],
    ['no closing tags', 'why</think><response>so'],
    ['an unknown tag', 'why</think><response>s<b>o</b></response>'],
    ['text after the message', 'why</think><response>so</response></message>more'],
  ])('%s', ([, markup]) => {
    expect(read(markup)).toEqual({ reasoning: 'why', answer: 'so', toolCalls: [] });
  });

  test('with thinking off it starts in the answer', async () => {
    const parser = text.chatParser(await text.renderChat([question], { thinking: false }));
    expect(parseAll(parser, xtml('so</response>'))).toMatchObject({ reasoning: '', answer: 'so' });
  });

  test('a character is held back until it is whole', () => {
    const parser = text.chatParser(prompt);
    expect(xtml('🙂').map((id) => parser.push(id).reasoning)).toEqual(['', '', '', '🙂']);
  });

  test.for([
    ['<argument key="a&amp;quot;" type="string">1</argument>', '{"a&quot;":"1"}'],
    ['<argument key="n" type="number">1e2</argument>', '{"n":1e2}'],
    ['<argument key="n" type="number">many</argument>', '{"n":"many"}'],
    ['<argument key="a" type="null">null<argument key="b" type="array">[]', '{"a":null,"b":[]}'],
    ['<json type="object">{"half</json>', '{"half'],
    ['', '{}'],
  ])('the arguments %s', ([body, json]) => {
    expect(read(`why${call(body)}`).toolCalls).toEqual([{ name: 'f', arguments: json }]);
  });

  test('an open call is closed by the stop token, and dropped at the token limit', () => {
    const markup = 'why<tools><call tool="f"><argument key="a" type="string">x';
    expect(read(markup).toolCalls).toEqual([{ name: 'f', arguments: '{"a":"x"}' }]);
    expect(read(markup, { cutShort: true }).toolCalls).toEqual([]);
  });

  test('any turn reads back as it was rendered, control spellings included', async () => {
    const piece = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.constantFrom('<|sep|>', '"', '&quot;'),
    );
    const words = fc.array(piece, { maxLength: 3 }).map((pieces) => pieces.join(''));
    const json = fc.dictionary(words, fc.jsonValue({ maxDepth: 2 })).map((v) => JSON.stringify(v));
    const calls = fc.array(fc.record({ name: words.filter(Boolean), arguments: json }), {
      maxLength: 2,
    });
    const readsBack = fc.asyncProperty(
      words,
      words,
      calls,
      async (reasoning, answer, toolCalls) => {
        const tool_calls = toolCalls.map((called) => ({ function: called }));
        const turn = {
          role: 'assistant',
          reasoning_content: reasoning,
          content: answer,
          tool_calls,
        };
        const ids = await text.renderChat([question, turn], { add_generation_prompt: false });
        const reply = parseAll(text.chatParser(prompt), ids.slice(prompt.length, -1));
        expect(reply).toEqual({ reasoning, answer, toolCalls });
      },
    );
    await fc.assert(readsBack, { seed: 1, numRuns: 60 });
  });
});

describe('a turn with its sampled ids', () => {
  const rendered = (ids, options = {}) =>
    text.renderChat(
      [question, { role: 'assistant', content: 'so', sampled: { ids, thinking: true } }],
      {
        add_generation_prompt: false,
        ...options,
      },
    );

  test.for([
    ['why</think><response>so</response></message>', ''],
    ['wh', '</think><response></response></message>'],
    ['why</', 'think><response></response></message>'],
    ['why</think><', 'response></response></message>'],
    ['why<response>s', '</response></message>'],
    ['why</think><response>so</response', '></message>'],
    ['<response></response><tools><call tool="f">', '</call></tools></message>'],
  ])('%s is closed with %s', async ([reply, closing]) => {
    expect(await rendered(xtml(reply))).toEqual([
      ...prompt,
      ...xtml(reply + closing),
      END_OF_MESSAGE,
    ]);
  });

  test('extends the last prompt whatever was sampled', async () => {
    const tokens = fc.constantFrom(
      '<',
      '</',
      '>',
      'think',
      'response',
      'call',
      'json',
      'message',
      'x',
    );
    const extendsPrompt = fc.asyncProperty(fc.array(tokens, { maxLength: 14 }), async (parts) => {
      const before = [...prompt, ...parts.flatMap(xtml)];
      const ids = await rendered(before.slice(prompt.length));
      expect(ids.slice(0, before.length)).toEqual(before);
      expect(ids.at(-1)).toBe(END_OF_MESSAGE);
    });
    await fc.assert(extendsPrompt, { seed: 1, numRuns: 500 });
  });

  test('falls back on its text once thinking is turned off', async () => {
    const ids = await rendered(xtml('why'), { thinking: false });
    const ending = [...xtml('"><response>so</response></message>'), END_OF_MESSAGE];
    expect(ids.slice(-ending.length)).toEqual(ending);
  });
});

test('options that mean nothing to K3 add nothing', async () => {
  const options = {
    thinking: false,
    thinking_effort: 'medium',
    tool_choice: { type: 'function' },
    response_format: { type: 'other' },
  };
  expect(await text.renderChat([question], parseWith(chatOptions, options))).toEqual(
    await text.renderChat([question], { thinking: false }),
  );
});

test('arguments may hold what Python reads as JSON', async () => {
  const turn = {
    role: 'assistant',
    tool_calls: [{ function: { name: 'f', arguments: '{"a": "x\ny", "b": [NaN]}' } }],
  };
  const ids = await text.renderChat([turn], { add_generation_prompt: false });
  const members =
    '<argument key="a" type="string">x\ny</argument><argument key="b" type="array">[NaN]</argument>';
  const ending = [...xtml(`${call(members)}</message>`), END_OF_MESSAGE];
  expect(ids.slice(-ending.length)).toEqual(ending);
});

test.for([
  ['tiktoken.model', 'AA== 0\nversion https://git-lfs\n', /tiktoken.model: line 2/],
  ['tiktoken.model', 'AA== 0\n', /tiktoken.model: some single bytes/],
  ['tiktoken.model', null, /has no tokenizer/],
  ['tokenizer_config.json', '{', /tokenizer_config.json: .*JSON/],
  ['tokenizer_config.json', '{}', /tokenizer_config.json .* <\|open\|>/],
])('a bad %s is named', async ([file, content, message]) => {
  const folder = scratchFolder();
  cpSync(tinyCheckpoint, folder, {
    recursive: true,
    filter: (path) => !path.includes('safetensors'),
  });
  rmSync(join(folder, file));
  if (content) writeFileSync(join(folder, file), content);
  await expect(loadModelText(folder)).rejects.toThrow(message);
});

test('K3.1 takes the effort medium', async () => {
  const newer = await loadModelText(tinyKimi31);
  const options = effortOptions(newer, 'medium');
  const ids = await newer.renderChat([{ role: 'user', content: 'Hi' }], options);
  expect(String(Buffer.concat(ids.map(newer.bytesOf)))).toContain('`thinking_effort=medium`');
});
