import { zodFunction, zodResponseFormat, zodTextFormat } from 'openai/helpers/zod';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { tinyCheckpoint } from '../../testing/folders';
import { testCount } from '../../testing/thorough';
import { decoderFolder } from '../../text/testing/decoders';
import { chat, collect, serving } from '../testing/server';

test('ordinary fields are accepted, and each does what it says', async () => {
  const { openai, engine } = await serving();
  const ask = (fields) =>
    openai.chat.completions.create({ ...chat(), reasoning_effort: 'none', ...fields });
  const said = async (fields) => (await ask(fields)).choices[0].message.content;
  const [plain, greedy] = [await said({}), await said({ temperature: 0 })];
  expect(plain).not.toBe(greedy);
  const idle = { top_k: 0, min_p: 0, repetition_penalty: 1, logit_bias: {}, typical_p: 1, n: 1 };
  const hints = { verbosity: 'low', modalities: ['text'], parallel_tool_calls: false };
  expect(await said({ ...idle, ...hints })).toBe(plain);
  expect(await said({ top_k: 1 })).toBe(greedy);
  expect(await said({ min_p: 1 })).toBe(greedy);
  const quiet = { reasoning_effort: 'medium', chat_template_kwargs: { enable_thinking: false } };
  expect(await said(quiet)).toBe(plain);
  for (const reasoning_effort of ['minimal', 'medium']) {
    expect((await ask({ reasoning_effort })).choices[0].message.reasoning_content).toBeTruthy();
  }

  const letters = { temperature: 0, logit_bias: { 65: 100, 66: 80 } };
  expect(await said(letters)).toBe('A'.repeat(12));
  expect(await said({ ...letters, repetition_penalty: 100 })).not.toMatch(/AA/);
  const until = { ...letters, max_tokens: -1, stop: 'B', frequency_penalty: 2 };
  expect(await said(until)).toMatch(/^A{5,20}$/);

  const alone = [await said({ seed: 2 }), await said({ seed: 3 })];
  const { steps } = engine.snapshot().totals;
  const { choices, usage } = await ask({ n: 3 });
  expect(choices.map(({ message }) => message.content)).toEqual([plain, ...alone]);
  expect(usage.completion_tokens).toBe(36);
  expect(engine.snapshot().totals.steps - steps).toBeLessThan(18);
  const before = engine.snapshot().totals.promptTokens;
  const chunks = await collect(await ask({ ...chat('New. '.repeat(20)), n: 3, stream: true }));
  expect(chunks.filter((chunk) => chunk.choices[0].finish_reason)).toHaveLength(3);
  expect(engine.snapshot().totals.promptTokens - before).toBeLessThan(usage.prompt_tokens + 110);

  const printable = { logit_bias: Object.fromEntries([65, 66, 67, 68].map((id) => [id, 100])) };
  const whole = await said(printable);
  const begun = { role: 'assistant', content: whole.slice(0, 5) };
  const rest = { ...printable, max_tokens: 7 };
  for (const way of [
    { messages: [...chat().messages, begun], continue_final_message: true },
    { messages: [...chat().messages, { ...begun, partial: true }] },
  ]) {
    expect(await said({ ...rest, ...way })).toBe(whole.slice(5));
  }
});

const RANDOM_MODELS = [
  ['Qwen3', decoderFolder('qwen3')],
  ['Kimi K3', tinyCheckpoint],
].slice(0, testCount(1, 2));

test.for(RANDOM_MODELS)("random weights fit the client's own parsers: %s", async ([, folder]) => {
  const { openai, anthropic } = await serving({ folder });
  const parameters = z.object({ city: z.string().max(5), sure: z.boolean() });
  const body = { ...chat(), max_tokens: 500, thinking_token_budget: 3 };
  const response_format = zodResponseFormat(parameters, 'place');
  const parsed = await openai.chat.completions.parse({ ...body, response_format });
  expect(parsed.choices[0].message.parsed).toHaveProperty('sure');

  const called = await openai.chat.completions.parse({
    ...body,
    tools: [zodFunction({ name: 'visit', parameters })],
    tool_choice: { type: 'function', function: { name: 'visit' } },
  });
  expect(called.choices[0].message.tool_calls).toMatchObject([
    { function: { name: 'visit', parsed_arguments: { sure: expect.any(Boolean) } } },
  ]);

  const text = { format: zodTextFormat(parameters, 'place') };
  const reasoning = { effort: 'none' };
  const response = await openai.responses.parse({ model: 'tiny', input: 'Hi', text, reasoning });
  expect(response.output_parsed).toHaveProperty('sure');

  const { content } = await anthropic.messages.create({
    ...chat(),
    max_tokens: 500,
    tools: [{ name: 'visit', input_schema: z.toJSONSchema(parameters) }],
    tool_choice: { type: 'any', disable_parallel_tool_use: true },
  });
  expect(content.map(({ input }) => parameters.safeParse(input).success)).toEqual([true]);
});
