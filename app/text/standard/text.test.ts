import fc from 'fast-check';
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../../testing/folders';
import { loadModelText } from '../load';
import { decoderFolder, expectedOf, expectSameIds } from '../testing/decoders';
import { parseAll } from '../testing/vectors';

const CONTROL = [
  '<|im_start|>',
  '<|im_end|>',
  '<think>',
  '</think>',
  '<tool_call>',
  '</tool_call>',
];
const FIRST_CONTROL = 280;

const text = await loadModelText(decoderFolder('qwen3'));
const question = { role: 'user', content: 'Hi' };
const prompt = await text.renderChat([question]);

async function sample(markup) {
  const parts = markup.split(/(<[^>]+>)/).map((part) => {
    return CONTROL.includes(part) ? FIRST_CONTROL + CONTROL.indexOf(part) : text.encode(part);
  });
  return (await Promise.all(parts)).flat();
}

const read = async (markup, options) =>
  parseAll(text.chatParser(prompt), await sample(markup), options);
const decode = (model, ids) => parseAll(model.plainParser(), ids).answer;

/** Without a source the model has no template, and with `inline` it is in the tokenizer's config. */
function withTemplate(source, { inline = false } = {}) {
  const folder = scratchFolder();
  cpSync(decoderFolder('qwen3'), folder, { recursive: true });
  rmSync(join(folder, 'chat_template.jinja'));
  const config = JSON.stringify({ chat_template: [{ name: 'default', template: source }] });
  if (inline) writeFileSync(join(folder, 'tokenizer_config.json'), config);
  else if (source) writeFileSync(join(folder, 'chat_template.jinja'), source);
  return loadModelText(folder);
}

test.for(['llama', 'qwen3'])('%s gives the ids that transformers gives', async (name) => {
  await expectSameIds(await loadModelText(decoderFolder(name)), expectedOf(name));
});

test('SentencePiece tokens decode, byte fallback included', async () => {
  const { text: sentence, ids } = expectedOf('llama').text;
  expect(decode(await loadModelText(decoderFolder('llama')), ids)).toBe(` ${sentence}`);
});

test('text never becomes a control token, wherever it stands in a chat', async () => {
  const piece = fc.oneof(fc.constantFrom(...CONTROL, '<', '$&'), fc.string({ unit: 'binary' }));
  const controlsIn = async (words) => {
    const called = { name: words, arguments: JSON.stringify({ [words]: words }) };
    const parts = [...words].map((letter) => ({ type: 'text', text: letter }));
    const ids = await text.renderChat(
      [
        { role: 'user', content: parts },
        { role: 'assistant', content: words, tool_calls: [{ function: called }] },
      ],
      { tools: [{ type: 'function', function: { name: words, parameters: { [words]: 1 } } }] },
    );
    return ids.filter((id) => id >= FIRST_CONTROL);
  };
  const structure = await controlsIn('x');
  const staysText = fc.asyncProperty(fc.array(piece, { maxLength: 5 }), async (pieces) => {
    const words = pieces.join('');
    expect(await controlsIn(words)).toEqual(structure);
    expect(decode(text, await text.encode(words))).toBe(words);
  });
  await fc.assert(staysText, { seed: 1, numRuns: 60 });
});

describe('reading a reply', () => {
  const call = '<tool_call>\n{"name": "f", "arguments": {"a": 1}}\n';
  const called = { name: 'f', arguments: '{"a":1}' };

  test('parts reasoning, answer and calls', async () => {
    expect(
      await read(`<think>\nwhy</think>\n\nso 🙂${call}</tool_call>\n${call}</tool_call>`),
    ).toEqual({
      reasoning: 'why',
      answer: 'so 🙂',
      toolCalls: [called, called],
    });
  });

  test('a list of calls may run to the stop token', async () => {
    const reply = await read('<tool_call>[{"name": "f", "arguments": {"a": 1}}, {"name": "g"}]');
    expect(reply.toolCalls).toEqual([called, { name: 'g', arguments: '{}' }]);
  });

  test('a call that is not JSON stays as text, and one cut short is dropped', async () => {
    expect(await read('<tool_call>f(1)</tool_call>')).toMatchObject({
      answer: 'f(1)',
      toolCalls: [],
    });
    expect(await read(call, { cutShort: true })).toMatchObject({ answer: '', toolCalls: [] });
  });

  test('starts in the reasoning only if the prompt left it open', async () => {
    expect(text.chatParser(await sample('x<think>\n')).reasoning).toBe(true);
    expect(text.chatParser(await text.renderChat([question], { thinking: false })).reasoning).toBe(
      false,
    );
  });
});

test.for([
  [true, '<think>\nwhy</think>\n\nso ', ''],
  [true, '<think>\nwh', '\n</think>\n\n'],
  [true, '<tool_call>{', '</tool_call>'],
  [false, 'so', ''],
])(
  'with thinking %s, the sampled turn %j extends its prompt',
  async ([thinking, reply, closing]) => {
    const turn = {
      role: 'assistant',
      content: 'other',
      sampled: { ids: await sample(reply), thinking },
    };
    const messages = [question];
    for (let round = 0; round < 2; round++) {
      const last = await text.renderChat(messages, { thinking });
      messages.push(turn, question);
      expect(await text.renderChat(messages, { thinking })).toEqual([
        ...last,
        ...turn.sampled.ids,
        ...(await sample(`${closing}<|im_end|>\n`)),
        ...(await text.renderChat([question], { thinking })),
      ]);
    }
  },
);

test('a sampled turn is not given the empty reasoning that a template adds to past turns', async () => {
  const model = await withTemplate(
    "{% for m in messages %}<|im_start|>{{ m.role }}:{{ '<think></think>' if m.role != 'user' }}" +
      '{{ m.content }}<|im_end|>{% endfor %}' +
      '{% if add_generation_prompt %}<|im_start|>assistant:{% endif %}',
  );
  const first = await model.renderChat([question]);
  const sampled = { ids: await sample('<think>why</think>so'), thinking: true };
  const second = await model.renderChat([question, { role: 'assistant', sampled }, question]);
  expect(second).toEqual([...first, ...sampled.ids, ...(await sample('<|im_end|>')), ...first]);
});

test("a template's date is the one given", async () => {
  const dated = await withTemplate("{{ strftime_now('%B %d, %Y') }}", { inline: true });
  const now = new Date(2025, 2, 4).getTime();
  expect(decode(dated, await dated.renderChat([question], { now }))).toBe('March 04, 2025');
  expect(dated.reasons).toBe(false);
});

test.for([
  ['', {}, /no chat template/],
  ["{{ raise_exception('Roles must alternate') }}", {}, /^messages: .*Roles must alternate/],
  ['x', { tools: [{ type: 'function', function: { name: 'f' } }] }, /^tools: /],
  ['x', { tool_choice: 'required' }, /^tool_choice: /],
])('the template %j refuses %j', async ([source, options, message]) => {
  const model = await withTemplate(source);
  await expect(model.renderChat([question], options)).rejects.toThrow(message);
});
