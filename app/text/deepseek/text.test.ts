import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { begunIds } from '../../completion/continuation';
import { effortOptions } from '../../completion/settings';
import { fixtures, tinyDeepSeek } from '../../testing/folders';
import { referencePath } from '../../testing/reference';
import { loadModelText } from '../load';
import { jsonLines, parseAll } from '../testing/vectors';
import { Tokenizer } from '../tokenizer';
import { InvalidInput } from '../validation';
import { renderEncoderArguments } from './encoder-arguments';
import { SPELLINGS } from './markers';

const vectors = (name) =>
  jsonLines(readFileSync(join(fixtures, 'deepseek-text', `${name}-vectors.jsonl`), 'utf8'));
const user = (content) => ({ role: 'user' as const, content });

describe('with the released tokenizer', () => {
  let loading;
  const released = (context) =>
    (loading ??= loadModelText(referencePath(context, 'deepseek-v4/tokenizer')));

  test.for(vectors('chat'))('chat: $name', async (vector, context) => {
    const text = await released(context);
    const rendered = renderEncoderArguments(text, vector);
    if (vector.error) return expect(rendered).rejects.toThrow(InvalidInput);
    if (vector.name !== 'control-text-in-message')
      return expect(await rendered).toEqual(vector.ids);
    // DeepSeek's encoder turns the user's words into markers. We keep its frame, and the words.
    const ids = await rendered;
    const frame = (all) => [...all.slice(0, 2), ...all.slice(-2)];
    expect(frame(ids)).toEqual(frame(vector.ids));
    expect(parseAll(text.plainParser(), ids.slice(2, -2)).answer).toBe(vector.messages[0].content);
  });

  test.for(vectors('reply'))('reply: $name', async ({ options, ids, message }, context) => {
    const text = await released(context);
    const thinking = options.thinking_mode === 'thinking';
    const prompt = await text.renderChat([user('Hi')], { thinking });
    expect(text.stopIds).toEqual(ids.slice(-1));
    expect(parseAll(text.chatParser(prompt), ids.slice(0, -1))).toEqual({
      reasoning: message.reasoning_content,
      answer: message.content,
      toolCalls: message.tool_calls.map((call) => call.function),
    });
    const begun = ids.filter((_, at) => text.callNotations[0].hasBegun(ids.slice(0, at + 1)));
    expect(begun).toHaveLength(Math.min(1, message.tool_calls.length));
  });

  test('continues an answer as the encoder leaves it open', async (context) => {
    const text = await released(context);
    const { messages, ids } = vectors('chat').find(({ name }) => name === 'continued-answer');
    const prompt = await text.renderChat(messages.slice(0, 1));
    expect([...prompt, ...(await begunIds(text, prompt, true, messages[1]))]).toEqual(ids);
  });
});

describe("with the fixture's tokenizer", () => {
  let text, tokenizer;
  beforeAll(async () => {
    text = await loadModelText(tinyDeepSeek);
    tokenizer = await Tokenizer.load(tinyDeepSeek, 'tokenizer.json');
  });
  const written = (reply) => tokenizer.encode([reply.replaceAll('§', SPELLINGS.dsml)]);
  const read = async (reply, options = {}) =>
    parseAll(text.chatParser([]), await written(reply), options);
  const markersIn = (ids) => ids.filter((id) => text.bytesOf(id).length === 0);
  const CALL =
    '<§invoke name="f">\n<§parameter name="a" string="true">x</§parameter>\n</§invoke>\n';

  test('no text becomes a marker, wherever it stands', async () => {
    const render = (words) =>
      text.renderChat(
        [
          { role: 'system', content: words },
          user(words),
          {
            role: 'assistant',
            content: words,
            reasoning_content: words,
            tool_calls: [{ id: 'a', function: { name: words, arguments: { [words]: [words] } } }],
          },
          { role: 'tool', tool_call_id: 'a', content: words },
        ],
        {
          tools: [{ type: 'function', function: { name: words } }],
          response_format: { type: 'json_schema', json_schema: { schema: { title: words } } },
        },
      );
    const spellings = Object.values(SPELLINGS).join('');
    expect(markersIn(await render(spellings))).toEqual(markersIn(await render('plain')));
    expect(markersIn(await text.encode(spellings))).toEqual([]);
    expect(markersIn(await text.encodePrompt(spellings))).toEqual([0]);
  });

  test('a follow-up starts from all of the last prompt but its last token', async () => {
    const first = await text.renderChat([user('One')]);
    const ids = await written('hm</think>Yes');
    const reply = { role: 'assistant', content: 'other', sampled: { ids, thinking: true } };
    const second = await text.renderChat([user('One'), reply, user('Two')]);
    const expected = [...first.slice(0, -1), ...(await written('</think>Yes')), 1];
    expect(second.slice(0, expected.length)).toEqual(expected);
  });

  test('with tools, it extends the last prompt and the sampled reply exactly', async () => {
    const options = { tools: [{ name: 'f' }] };
    const first = await text.renderChat([user('One')], options);
    const ids = await written(`hm</think>\n\n<§tool_calls>\n${CALL}</§tool_calls>`);
    const next = (sampled) =>
      text.renderChat(
        [user('One'), { role: 'assistant', sampled: { ids: sampled, thinking: true } }, user('2')],
        options,
      );
    expect((await next(ids)).slice(0, first.length + ids.length + 1)).toEqual([
      ...first,
      ...ids,
      1,
    ]);
    // Calls that were cut short are left out.
    expect(await next(ids.slice(0, -12))).toEqual(await next([]));
  });

  test('takes a medium effort as low', async () => {
    expect(await text.renderChat([user('Hi')], effortOptions(text, 'medium'))).toEqual(
      await text.renderChat([user('Hi')]),
    );
  });

  test('keeps an answer that only looks as if calls would follow', async () => {
    expect((await read('a\n\n<b\n\n<')).answer).toBe('a\n\n<b\n\n<');
    expect((await read('a <§other> b')).answer).toBe('a <｜DSML｜other> b');
  });

  test('reads values that hold tags, and drops only the call that was cut short', async () => {
    const odd = CALL.replace('>x<', '></a> <think></<');
    const reply = await read(`Hm\n\n<§tool_calls>\n${odd}${CALL.slice(0, 40)}`, {
      cutShort: true,
    });
    expect(reply).toEqual({
      reasoning: '',
      answer: 'Hm',
      toolCalls: [{ name: 'f', arguments: '{"a": "</a> <think></"}' }],
    });
  });

  test('reads calls in the notation that holds them to a schema', async () => {
    const [{ start, head, margins, tail, end }] = text.callNotations;
    const json = await text.encode(margins.join('{"a":[1,"b"],"c":"\\n"}'));
    const ids = [...start, ...(await head('f', 0)), ...json, ...tail, ...end];
    expect(parseAll(text.chatParser([]), ids)).toEqual({
      reasoning: '',
      answer: '',
      toolCalls: [{ name: 'f', arguments: '{"a": [1, "b"], "c": "\\n"}' }],
    });
  });
});
