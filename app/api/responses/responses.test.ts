import { expect, test } from 'vitest';
import { scratchFolder } from '../../testing/folders';
import { writeScriptedModel } from '../testing/scripted-model';
import { collect, send, serving } from '../testing/server';
import { parseResponsesBody } from './request';
import { chatRequestOf } from './translate';

const tools = [{ type: 'function', name: 'weather', parameters: { type: 'object' } }];
const body = { model: 'tiny', instructions: 'Be brief.', input: 'Weather?', tools };

test('a tool call goes there and back, streamed or not, and by reference', async () => {
  const { openai, client, url } = await serving({ folder: writeScriptedModel(scratchFolder()) });
  const stream = openai.responses.stream(body);
  const events = await collect(stream);
  const first = await stream.finalResponse();
  expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()]);
  expect(events.at(-1).type).toBe('response.completed');
  const output = [
    { type: 'reasoning', content: [{ type: 'reasoning_text', text: 'Look outside.' }] },
    { type: 'function_call', name: 'weather', arguments: '{"city":"Oslo"}', status: 'completed' },
  ];
  expect(first.output).toMatchObject(output);
  const done = events.filter(({ type }) => type === 'response.output_item.done');
  expect(done.map(({ item }) => item)).toMatchObject(output);
  expect((await openai.responses.create(body)).output).toMatchObject(output);

  const result = { type: 'function_call_output', call_id: first.output[1].call_id, output: 'sun' };
  const question = { role: 'user', content: body.input };
  const references = first.output.map(({ id }) => ({ type: 'item_reference', id }));
  const resent = await openai.responses.create({
    ...body,
    input: [question, ...first.output, result],
  });
  expect(resent).toMatchObject({ status: 'completed', output_text: 'It is sunny.' });
  expect(resent.usage.input_tokens_details.cached_tokens).toBe(first.usage.total_tokens);
  const chained = { ...body, previous_response_id: first.id, input: [result] };
  for (const same of [chained, { ...body, input: [question, ...references, result] }]) {
    const deltas = await collect(await openai.responses.create({ ...same, stream: true }));
    expect(deltas.map(({ delta }) => delta ?? '').join('')).toBe('It is sunny.');
    const { usage } = deltas.at(-1).response;
    expect(usage.input_tokens_details.cached_tokens).toBe(resent.usage.input_tokens - 1);
  }

  const cut = { ...body, max_output_tokens: 2, reasoning: { summary: 'auto' }, store: false };
  const short = await openai.responses.stream(cut).finalResponse();
  expect(short).toMatchObject({
    status: 'incomplete',
    incomplete_details: { reason: 'max_output_tokens' },
    output: [{ summary: [{ type: 'summary_text', text: 'Look' }] }],
  });
  await expect(openai.responses.retrieve(short.id)).rejects.toThrow(/^404/);
  expect((await openai.responses.retrieve(resent.id)).output_text).toBe('It is sunny.');
  await openai.responses.delete(resent.id);
  await expect(openai.responses.retrieve(resent.id)).rejects.toThrow(/^404/);

  await client.call('api.forget');
  const image = { role: 'user', content: [{ type: 'input_image', image_url: 'data:' }] };
  const odd = { type: 'json_schema', schema: { not: {} }, strict: true };
  for (const [fields, param] of [
    [chained, 'previous_response_id'],
    [{ input: references }, 'input[0].id'],
    [{ input: [image] }, 'input[0].content[0].type'],
    [{ input: 'x'.repeat(5000) }, 'input'],
    [{ tools: [{ type: 'file_search' }] }, 'tools[0].type'],
    [{ tools: [{ type: 'web_search' }] }, 'tools[0].external_web_access'],
    [{ text: { format: odd } }, 'text.format'],
    [{ background: true }, 'background'],
    [{ messages: [] }, 'messages'],
  ]) {
    const refusal = openai.responses.create({ ...body, ...fields });
    await expect(refusal).rejects.toMatchObject({ status: 400, param });
  }
  expect((await send(`${url}/responses`, '['.repeat(99))).error.message).toMatch(/64 levels/);
  expect((await send(`${url}/responses`, '{}', { host: 'site.example' })).status).toBe(403);
});

test("an agent's developer messages and namespaces become one prompt and one list", () => {
  const parsed = parseResponsesBody({
    model: 'tiny',
    instructions: 'One',
    input: [
      { role: 'developer', content: 'Two' },
      { role: 'user', content: 'Go' },
      { type: 'function_call', call_id: 'c', namespace: 'sky', name: 'weather', arguments: '{}' },
    ],
    tools: [
      { type: 'namespace', name: 'sky', description: 'Above', tools },
      { type: 'web_search', external_web_access: false },
    ],
  });
  expect(chatRequestOf(parsed, parsed.input).body).toMatchObject({
    messages: [
      { role: 'system', content: [{ text: 'One\n\n' }, { text: 'Two' }] },
      { role: 'user' },
      { tool_calls: [{ id: 'c', function: { name: 'sky__weather' } }] },
    ],
    tools: [{ function: { name: 'sky__weather', description: 'Above' } }],
  });
});
