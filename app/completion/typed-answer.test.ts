import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { promptLogits, request, startWithTiny } from '../engine/testing/harness';
import { independentValidator } from '../grammar/testing/validator';
import { fixtures } from '../testing/folders';
import { checkAnswerForm, completeAs } from './typed-answer';

const schema = {
  type: 'object',
  properties: {
    vendor: { type: 'string', minLength: 1, maxLength: 8 },
    issued: { type: 'string', format: 'date' },
    currency: { enum: ['euro', 'eurocent', '丁', '七'] },
    lines: { type: 'array', items: { type: 'number', minimum: 0.5, maximum: 120 }, maxItems: 2 },
  },
  required: ['vendor', 'issued', 'currency', 'lines'],
};
const fields = { kind: 'schema', schema } as const;

async function start(model = 'tiny', drafts = false) {
  vi.stubEnv('TRIBUTARY_TUNING', JSON.stringify({ drafts }));
  const services = await startWithTiny();
  vi.unstubAllEnvs();
  if (model !== 'tiny')
    await services.install(model, { folder: join(fixtures, 'decoders', model) });
  const { engine } = services;
  const text = await services.text.forModel(model);
  const promptFor = (thinking: boolean, content = 'Read this.') =>
    text.renderChat([{ role: 'user', content }], { thinking });
  async function ask(form, { thinking = false, content = undefined, ...changes } = {}) {
    const before = engine.snapshot().totals.steps;
    const asked = request(await promptFor(thinking, content), { model, maxTokens: 200 });
    const reply = await completeAs(form, engine.generate, text, {
      ...asked,
      format: 'chat',
      thinking,
      maxReasoningTokens: 4,
      ...changes,
    });
    return { ...reply, steps: engine.snapshot().totals.steps - before };
  }
  return { ...services, text, promptFor, ask };
}

describe('fields', () => {
  test.each(['qwen3', 'llama'])(
    'random weights satisfy a schema after any reasoning: %s',
    async (model) => {
      const { ask, text } = await start(model);
      const reply = await ask(fields, { thinking: true });
      expect(reply.problem).toBeUndefined();
      expect(independentValidator(schema)(reply.answer)).toBe(true);
      expect(reply.reasoningTokens > 0).toBe(text.reasons);
    },
  );

  test('forced text takes no steps, and an answer goes on the same from any token', async () => {
    const { ask } = await start();
    const whole = await ask(fields, { thinking: true });
    expect(independentValidator(schema)(whole.answer)).toBe(true);
    expect(whole.steps).toBeLessThan(0.7 * whole.ids.length);
    const stored = [];
    const cuts = [];
    await ask(fields, { thinking: true, onUpdate: ({ ids }) => cuts.push(stored.push(...ids)) });
    expect(stored).toEqual(whole.ids);
    for (const cut of [...cuts.filter((_, index) => index % 14 === 3), whole.ids.length]) {
      const resumed = await ask(fields, { thinking: true, sampled: whole.ids.slice(0, cut) });
      expect([resumed.ids, resumed.answer]).toEqual([whole.ids, whole.answer]);
    }
  });

  test('an answer is cut off only if its limit is too low', async () => {
    const { ask } = await start();
    const { ids } = await ask(fields);
    expect((await ask(fields, { maxTokens: ids.length })).problem).toBeUndefined();
    expect((await ask(fields, { maxTokens: ids.length - 1 })).problem.code).toBe('cut_off');
    expect((await ask(fields, { stop: ['issued'] })).problem.code).toBe('invalid_answer');
  });

  test('drafts pass through forced text and change nothing', async () => {
    const item = { properties: { ok: { type: 'boolean' } }, required: ['ok'] };
    const form = { kind: 'schema', schema: { items: item, minItems: 16, maxItems: 16 } };
    const greedy = { sampling: { temperature: 0, topP: 1, seed: 0 }, maxTokens: 500 };
    const plain = await (await start()).ask(form, greedy);
    const drafted = await (await start('tiny', true)).ask(form, greedy);
    expect(drafted.ids).toEqual(plain.ids);
    expect(drafted.stats.acceptedDrafts).toBeGreaterThan(0);
  });

  test('a schema that is refused leaves the others working', async () => {
    const { ask, text } = await start();
    const odd = { kind: 'schema', schema: { pattern: '(?=a)' } } as const;
    await expect(checkAnswerForm(text, odd)).rejects.toThrow('"pattern" at #');
    await expect(ask(odd)).rejects.toThrow('could not be enforced');
    expect((await ask(fields)).problem).toBeUndefined();
  });
});

describe('labels', () => {
  /** Each label's probability by its definition, from the logits of prompt and label. */
  async function workedOut({ engine, text, tiny }, prompt: number[], labels: string[]) {
    const spellings = await Promise.all(
      labels.map(async (label) => [...(await text.encode(label)), ...text.answerEndIds]),
    );
    const probabilities = [];
    for (const own of spellings) {
      const bytes = await promptLogits(
        engine.generate,
        request([...prompt, ...own], { maxTokens: 0 }),
      );
      const weight = (at, id) =>
        Math.exp(bytes.readFloatLE(4 * ((prompt.length - 1 + at) * tiny.vocabulary + id)));
      const shares = own.map((id, at) => {
        const alike = spellings.filter(
          (other) => String(other.slice(0, at)) === String(own.slice(0, at)),
        );
        const rivals = [...new Set(alike.map((other) => other[at]))];
        return weight(at, id) / rivals.reduce((sum, rival) => sum + weight(at, rival), 0);
      });
      probabilities.push(shares.reduce((a, b) => a * b));
    }
    return probabilities;
  }

  test.each([
    [['positive', 'Negative', '中立'], 1],
    [['very good', 'very bad'], 1],
    [['very good', 'very bad', 'very', 'bad', 'bad idea', 'badly'], undefined],
  ])('%j: the likeliest wins, with the probability that the logits give', async (labels, steps) => {
    const services = await start();
    for (const content of ['One', 'And two']) {
      const reply = await services.ask({ kind: 'labels', labels }, { content });
      const expected = await workedOut(services, await services.promptFor(false, content), labels);
      expect(reply.answer).toBe(labels[expected.indexOf(Math.max(...expected))]);
      expect(reply.probability).toBeCloseTo(Math.max(...expected), 12);
      if (steps) expect(reply.steps).toBe(steps);
    }
  });

  test.each(['tiny', 'qwen3'])('after reasoning, and from any stored tokens: %s', async (model) => {
    const { ask } = await start(model);
    const form = { kind: 'labels', labels: ['very good', 'very bad', 'bad', 'badly'] };
    const stored = [];
    const whole = await ask(form, { thinking: true, onUpdate: ({ ids }) => stored.push(...ids) });
    expect([stored, whole.reasoningTokens > 0]).toEqual([whole.ids, true]);
    for (const sampled of [stored.slice(0, 2), stored]) {
      const { answer, probability, reasoning } = whole;
      expect(await ask(form, { thinking: true, sampled })).toMatchObject({
        answer,
        probability,
        reasoning,
      });
    }
    expect((await ask(form, { thinking: true, maxTokens: 3 })).problem.code).toBe('cut_off');
  });
});
