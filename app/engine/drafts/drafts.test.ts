import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { fixtures, tinyDeepSeek } from '../../testing/folders';
import type { GeneratedToken } from '../generation';
import { sample } from '../sampling';
import { answer, request, startWithTiny } from '../testing/harness';
import { Acceptance } from './acceptance';
import { DraftController } from './controller';

/** At this temperature the draws ignore the model, so a prompt can quote its own answer. */
const blind = { temperature: 1e12, topP: 1, seed: 5 };

function quotingPrompt(vocabulary: number) {
  const drawn = (position: number) => sample(new Float32Array(vocabulary), blind, position);
  const cue = Array.from({ length: 12 }, (_, id) => id);
  const quote = Array.from({ length: 36 }, (_, index) => drawn(60 + index));
  for (const misquoted of [6, 25]) quote[misquoted] = (quote[misquoted]! + 1) % vocabulary;
  return [...cue, ...quote, ...cue];
}

test.each(['tiny', 'qwen3-moe', 'deepseek'])(
  'drafts, right or wrong, change no answer of %s',
  async (model) => {
    // Whether drafts pay on so small a model depends on the timing, so take them all.
    const choose = vi.spyOn(DraftController.prototype, 'choose');
    choose.mockImplementation((chances) => chances.length);
    onTestFinished(() => choose.mockRestore());
    const { engine, install, tiny } = await startWithTiny();
    const folder = model === 'deepseek' ? tinyDeepSeek : join(fixtures, 'decoders', model);
    const { vocabulary } = model === 'tiny' ? tiny : await install(model, { folder });
    const asked = request(quotingPrompt(vocabulary), { model, sampling: blind, maxTokens: 40 });
    const interrupted = () => {
      let tokens = 0;
      const onToken = ({ id }: GeneratedToken) => (++tokens === 3 ? { force: [id] } : undefined);
      return { ...asked, onToken };
    };
    const run = () =>
      Promise.all(
        [asked, { ...asked, maxTokens: 4 }, interrupted()].map((each) =>
          answer(engine.generate, each),
        ),
      );
    const drafted = await run();
    engine.tune({ drafts: false });
    const plain = await run();

    expect(drafted.map(({ output }) => output)).toEqual(plain.map(({ output }) => output));
    const { acceptedDrafts, draftedTokens } = drafted[0]!.stats;
    expect(acceptedDrafts).toBeGreaterThan(0);
    expect(draftedTokens).toBeGreaterThan(acceptedDrafts);
    expect(plain[0]!.stats.draftedTokens).toBe(0);

    // Stopped among accepted drafts, it leaves a state from which it can go on.
    engine.tune({});
    let tokens = 0;
    const onToken = () => (++tokens === 3 ? ('stop' as const) : undefined);
    const { ids } = await engine.generate({ ...asked, saveStatesAt: [], onToken });
    const { reusedTokens } = await engine.estimatePrompt(model, [...asked.prompt, ...ids]);
    expect(reusedTokens).toBe(asked.prompt.length + 2);
  },
);

test('a predicted block of 256 rows that fails at row 100 changes no bit, and is planned for', async () => {
  const choose = vi.spyOn(DraftController.prototype, 'choose');
  choose.mockImplementation((chances) => (chances.length === 255 ? 255 : 0));
  const chances = vi.spyOn(Acceptance.prototype, 'chances');
  chances.mockImplementation(({ tokens }) => tokens.map(() => 1));
  onTestFinished(() => [choose, chances].forEach((spy) => spy.mockRestore()));
  const { engine } = await startWithTiny();
  const asked = request([1, 2, 3], { maxTokens: 260 });
  const firstTokens = (count: number, onToken?: () => void) => {
    let tokens = 0;
    return () => (onToken?.(), ++tokens === count ? ('stop' as const) : undefined);
  };
  engine.tune({ drafts: false });
  const plain = await answer(engine.generate, { ...asked, onToken: firstTokens(104) });
  engine.tune({});
  const prediction = [...plain.ids.slice(0, 100), ...Array(200).fill(plain.ids[100]! ^ 1)];
  const loaded = [];
  const onToken = firstTokens(104, () => loaded.push(engine.snapshot().loaded));
  const drafted = await answer(engine.generate, { ...asked, prediction, onToken });

  expect(drafted.output).toEqual(plain.output);
  expect(drafted.stats).toMatchObject({ draftedTokens: 255, acceptedDrafts: 99 });
  const { shape } = await engine.describe('tiny');
  const { counters, memory } = loaded[50];
  expect(counters.memory.work).toBeGreaterThan(256 * (shape.loggedRowBytes + shape.rowBytes));
  expect(counters.memory.work + counters.memory.sequences).toBeLessThanOrEqual(
    memory.work + memory.sequences,
  );
});

test("a drafter's confidence counts for as much as it has earned", () => {
  const block = (confidence: number) => ({
    source: 'drafter',
    tokens: [1],
    confidences: [confidence],
    greedy: true,
  });
  const [telling, hollow] = [new Acceptance(), new Acceptance()];
  for (let step = 0; step < 100; step++) {
    telling.learn(block(0.6), [Number(step % 10 > 0)]);
    telling.learn(block(0.3), [Number(step % 10 === 0)]);
    hollow.learn(block(0.6), [0]);
  }
  expect(telling.chances(block(0.6))[0]).toBeCloseTo(0.9, 1);
  expect(telling.chances(block(0.3))[0]).toBeCloseTo(0.1, 1);
  expect(hollow.chances(block(0.95))[0]).toBeLessThan(0.3);
  expect(hollow.draftRate(0.7)).toBeLessThan(0.1);

  // One wide step of misses outweighs a long good record.
  for (let run = 0; run < 64; run++) telling.learn(block(0.6), [0]);
  expect(telling.chances(block(0.6))[0]).toBeLessThan(0.2);
  expect(telling.draftRate(0.7)).toBeLessThan(0.15);
});

test('savings pay for asking a model that is often right, but not one that is hopeless', () => {
  const controller = new DraftController();
  const step = { decoders: 1, decoding: 1, plain: 1 };
  controller.learn(step, 1, { forecast: 1, accepted: 3 });
  expect([0.6, 0.1].map((rate) => controller.affords(0.03, rate))).toEqual([true, false]);
  for (let steps = 0; steps < 8; steps++) controller.learn(step, 1, null);
  expect(controller.affords(0.03, 0.1)).toBe(true);
  controller.charge(0.03);
  expect(controller.affords(0.03, 0.1)).toBe(false);
  controller.learn(step, 1, null);
  expect(controller.affords(0.001, 0.1)).toBe(false);
});

test('a long block that fails does not end drafting', () => {
  const controller = new DraftController();
  const step = { decoders: 1, decoding: 1, plain: 1 };
  const secondsWith = (count: number) => 1 + count / 4;
  controller.learn(step, secondsWith(255), { forecast: secondsWith(255), accepted: 0 });
  expect(controller.choose(Array(16).fill(0.9), step, secondsWith)).toBe(16);
  expect(controller.choose([0.5], step, secondsWith)).toBe(0);
});

test('between sure copies, an unsure one waits a step, and is taken again once they are past', () => {
  const controller = new DraftController();
  const step = { decoders: 1, decoding: 1, plain: 1 };
  const secondsWith = (count: number) => Math.min(1 + count / 2, 4);
  const taken = (chance: number) => controller.choose(Array(50).fill(chance), step, secondsWith);
  expect(taken(0.15)).toBe(50);
  for (let steps = 0; steps < 10; steps++) controller.learn(step, 4, { forecast: 4, accepted: 50 });
  expect([taken(0.15), taken(0.9)]).toEqual([0, 50]);
  for (let steps = 0; steps < 150; steps++) controller.learn(step, 1, null);
  expect(taken(0.15)).toBe(50);
});

describe('the controller', () => {
  const forecast = { decoders: 1, decoding: 1, plain: 1 };

  /** Decodes with guesses that are right at `rate`, and returns the speed against plain steps. */
  function speedUp(rate: number, forecastPerDraft: number, realPerDraft = forecastPerDraft) {
    const [acceptance, controller] = [new Acceptance(), new DraftController()];
    const proposal = { source: 'small-model', tokens: Array(8).fill(1) };
    const isRight = (position: number) =>
      sample(
        Float32Array.of(1 - rate, rate).map(Math.log),
        { temperature: 1, topP: 1, seed: 1 },
        position,
      );
    let [tokens, seconds] = [0, 0];
    while (tokens < 2000) {
      const secondsWith = (count: number) => 1 + count * forecastPerDraft;
      const count = controller.choose(acceptance.chances(proposal), forecast, secondsWith);
      const actual = [isRight(tokens++)];
      while (actual.at(-1) === 1 && actual.length <= count) actual.push(isRight(tokens++));
      const drafted =
        count > 0 ? { forecast: secondsWith(count), accepted: actual.length - 1 } : null;
      acceptance.learn(proposal, actual);
      controller.learn(forecast, 1 + count * realPerDraft, drafted);
      seconds += 1 + count * realPerDraft;
    }
    return tokens / seconds;
  }

  test('drafts freely when guesses are good or rows are cheap', () => {
    expect(speedUp(0.95, 0.3)).toBeGreaterThan(1.8);
    expect(speedUp(0.5, 0.02)).toBeGreaterThan(1.6);
  });

  test.each([0.05, 0.3, 0.5, 0.65])('loses little when guesses are right at %f', (rate) => {
    expect(speedUp(rate, 0.65)).toBeGreaterThan(0.97);
  });

  test('goes by the measured cost when the forecast is wrong', () => {
    expect(speedUp(0.6, 0.1, 1)).toBeGreaterThan(0.97);
  });
});
