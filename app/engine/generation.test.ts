import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { GenerationStatus } from '../protocol/engine';
import { InvalidInput } from '../text/validation';
import type { GeneratedToken } from './generation';
import { ONE_ROW, sequenceBytes, workBytes } from './memory/footprint';
import {
  alteredDecoder,
  answer,
  cases,
  everyLength,
  promptLogits,
  request,
  startServices,
  startWithTiny,
} from './testing/harness';

const [p7, p70, p200] = [cases.p7!.tokens, cases.p70!.tokens, cases.p200!.tokens];
const greedy = { temperature: 0, topP: 1, seed: 0 };

test('logits are the same bits however they are computed', async () => {
  const { engine, install, measureMemory, changeSettings } = await startWithTiny({ drives: 4 });
  await install('on-one-drive');
  await changeSettings({ savedStateBytes: 0 });
  const { shape, budgetSparing } = await measureMemory();
  const logitsWith = (changes = {}) =>
    promptLogits(engine.generate, request(p70, { maxTokens: 0, ...changes }));
  const whole = await logitsWith({ limits: { threads: 2 } });
  expect(whole.length).toBe(70 * 512 * 4);
  expect(engine.snapshot().totals.steps).toBe(1);

  expect((await logitsWith({ limits: { threads: 1 } })).equals(whole)).toBe(true);
  expect((await logitsWith({ model: 'on-one-drive' })).equals(whole)).toBe(true);

  const { steps } = engine.snapshot().totals;
  expect((await logitsWith({ saveStatesAt: everyLength(p70) })).equals(whole)).toBe(true);
  expect(engine.snapshot().totals.steps).toBe(steps + 70);

  const neighbours = [p7, p200].map((prompt) => engine.generate(request(prompt, { maxTokens: 1 })));
  expect((await logitsWith()).equals(whole)).toBe(true);
  await Promise.all(neighbours);
  expect(engine.snapshot().totals.steps).toBe(steps + 71);

  const memoryBytes = budgetSparing(sequenceBytes(shape, 70) + workBytes(shape, ONE_ROW));
  expect((await logitsWith({ limits: { memoryBytes } })).equals(whole)).toBe(true);
  expect(engine.snapshot().loaded!.memory).toMatchObject({ residentTrunk: 0, expertCache: 0 });
  await expect(logitsWith({ limits: { memoryBytes: memoryBytes - 1 } })).rejects.toThrow('small');
});

test('requests that come and go get the answers that they get alone', async () => {
  const { engine } = await startWithTiny();
  const requests = [p7, p70, p200, p7].map((prompt, seed) =>
    request(prompt, { maxTokens: 5 + 4 * seed, sampling: { temperature: 1, topP: 0.9, seed } }),
  );
  const alone = [];
  for (const asked of requests) alone.push((await answer(engine.generate, asked)).output);
  const stepsAlone = engine.snapshot().totals.steps;

  const together: ReturnType<typeof answer>[] = [];
  const startNext = () => {
    const asked = requests[together.length];
    if (asked)
      together.push(answer(engine.generate, { ...asked, onToken: () => void startNext() }));
  };
  startNext();
  await together[0];
  expect((await Promise.all(together)).map(({ output }) => output)).toEqual(alone);
  expect(engine.snapshot().totals.steps - stepsAlone).toBeLessThan(stepsAlone / 2);
});

test('an answer continues as if it had not been broken off', async () => {
  const { engine } = await startWithTiny();
  const { ids } = await engine.generate(request(p7));
  const rest = await engine.generate(request([...p7, ...ids.slice(0, 5)], { maxTokens: 7 }));
  expect(rest.ids).toEqual(ids.slice(5));
});

test('a common prefix is computed once', async () => {
  const { engine } = await startWithTiny();
  const requests = [1, 2, 3].map((id) => request([...p70, id, id], { maxTokens: 3 }));
  const shared = await Promise.all(requests.map((asked) => answer(engine.generate, asked)));
  expect(shared.map(({ stats }) => [stats.reusedTokens, stats.computedTokens])).toEqual([
    [0, 72],
    [70, 2],
    [70, 2],
  ]);
  for (const [index, asked] of requests.entries()) {
    expect((await answer(engine.generate, asked)).output).toEqual(shared[index]!.output);
  }
  expect(engine.snapshot().loaded!.counters.memory.sequences).toBe(0);
});

describe('an answer ends', () => {
  const expected = cases.p7!.greedy_tokens;

  test('at a stop token, which it leaves out', async () => {
    const { engine } = await startWithTiny();
    const stopToken = expected[4]!;
    const result = await engine.generate(
      request(p7, { sampling: greedy, stopTokens: [stopToken] }),
    );
    expect(result).toMatchObject({ ids: expected.slice(0, 4), finish: 'stop-token', stopToken });
    expect(result.stats).toMatchObject({ promptTokens: 7, computedTokens: 7, generatedTokens: 4 });
    expect(result.stats.bytesRead).toBeGreaterThan(0);
  });

  test('when its callback says so, and goes on from forced tokens', async () => {
    const { engine } = await startWithTiny();
    const seen: GeneratedToken[] = [];
    const onToken = (token: GeneratedToken) => {
      seen.push(token);
      if (seen.length === 2) return { force: [5, 6] };
      return seen.length === 7 ? ('stop' as const) : undefined;
    };
    const { ids, finish } = await engine.generate(request(p7, { sampling: greedy, onToken }));
    const start = [...expected.slice(0, 2), 5, 6];
    const rest = await engine.generate(
      request([...p7, ...start], { sampling: greedy, maxTokens: 3 }),
    );
    expect([ids, finish]).toEqual([[...start, ...rest.ids], 'stopped']);
    expect(seen.filter(({ forced }) => forced).map(({ id }) => id)).toEqual([5, 6]);
  });

  test('where the context does', async () => {
    const { engine, install } = startServices();
    const folder = alteredDecoder('llama', { max_position_embeddings: 40 });
    const { contextLength } = await install('llama', { folder });
    const prompt = Array.from({ length: contextLength - 2 }, (_, index) => index % 31);
    const result = await engine.generate(request(prompt, { model: 'llama' }));
    expect([result.ids.length, result.finish]).toEqual([2, 'length']);
    const tooLong = engine.generate(request([...prompt, 1, 2, 3], { model: 'llama' }));
    await expect(tooLong).rejects.toThrow(`has ${contextLength + 1} tokens`);
  });
});

test('a bad request fails alone and says why', async () => {
  const { engine } = await startWithTiny();
  const expected = await answer(engine.generate, request(p70));
  const throwing = () => {
    throw new Error('The disk is full.');
  };
  const bad = [
    [request([]), 'prompt is empty'],
    [request([1, 512]), 'Token id 512 is out of range'],
    [request([-1]), 'Token id -1'],
    [request(p7, { maxTokens: 1.5 }), 'not 1.5'],
    [request(p7, { sampling: { ...greedy, temperature: NaN } }), 'temperature'],
    [request(p7, { onToken: () => ({ force: [9999] }) }), 'Token id 9999'],
    [request(p7, { model: 'absent' }), 'absent'],
    [request(p7, { onToken: throwing }), 'disk is full'],
    [request(p7, { onStatus: throwing }), 'disk is full'],
    [request(p7, { onPromptLogits: throwing }), 'disk is full'],
  ] as const;
  const good = answer(engine.generate, request(p70));
  await Promise.all(bad.map(([asked, why]) => expect(engine.generate(asked)).rejects.toThrow(why)));
  expect((await good).output).toEqual(expected.output);
  await expect(engine.generate(request([512]))).rejects.toBeInstanceOf(InvalidInput);
});

test('a prompt pass reports its layers until no time is left', async () => {
  const { engine } = await startWithTiny();
  const statuses: GenerationStatus[] = [];
  await engine.generate(request(p200, { onStatus: (status) => statuses.push(status) }));
  const passes = statuses.filter((status) => status.phase === 'prompt');
  expect(passes[0]).toMatchObject({ layer: 0, layers: 9, fraction: 0, promptTokens: 200 });
  expect(passes[0]!.secondsLeft).toBeGreaterThan(0);
  expect(new Set(passes.map(({ layer }) => layer)).size).toBe(10);
  expect(passes.at(-1)).toMatchObject({ fraction: 1, secondsLeft: 0 });
  expect(statuses.at(-1)).toEqual({ phase: 'decoding' });
  expect(engine.snapshot().totals).toMatchObject({ promptTokens: 200, generatedTokens: 12 });
});

test('progress moves within a slow layer, and never goes back from pass to pass', async () => {
  const { engine } = await startWithTiny();
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const reports: Extract<GenerationStatus, { phase: 'prompt' }>[] = [];
  const onStatus = (status: GenerationStatus) => {
    if (status.phase !== 'prompt' || reports.push(status) > 1) return;
    // The first layer cannot be heard to end before this has run.
    queueMicrotask(() => vi.advanceTimersByTime(2000));
  };
  await engine.generate(request(p70, { saveStatesAt: [1, 69], onStatus }));

  expect(reports[2]).toMatchObject({ doneTokens: 0 });
  expect(reports[2]!.secondsLeft).toBeLessThan(reports[0]!.secondsLeft);
  expect(reports.filter(({ doneTokens }) => doneTokens === 0).length).toBeGreaterThan(12);
  for (const figure of ['layer', 'fraction'] as const) {
    const values = reports.map((report) => report[figure]);
    expect(values).toEqual(values.toSorted((a, b) => a - b));
  }
  expect(reports.find(({ secondsLeft }) => secondsLeft === 0)).toMatchObject({ doneTokens: 69 });
});

describe('memory', () => {
  test('a budget that is too small names one that does', async () => {
    const { engine, measureMemory } = await startWithTiny();
    await measureMemory();
    const within = (memoryBytes: number) =>
      engine.generate(request(p7, { limits: { memoryBytes } }));
    const error = await within(1e6).catch((error) => error);
    const least = /budget of 1 MB is too small: this needs at least ([\d.]+) MB/.exec(
      error.message,
    )!;
    expect(error).not.toBeInstanceOf(InvalidInput);
    expect((await within(Number(least[1]) * 1e6)).ids).toHaveLength(12);
  });

  test('requests that do not fit together take turns, within the budget', async () => {
    const { engine, measureMemory } = await startWithTiny();
    const { shape, budgetSparing } = await measureMemory();
    const prompts = [p70, p7, p200.slice(0, 50), p200.slice(60, 99)];
    const roomy = await Promise.all(
      prompts.map((prompt) => answer(engine.generate, request(prompt))),
    );
    await engine.unload();

    const memoryBytes = budgetSparing(2.5 * (sequenceBytes(shape, 82) + workBytes(shape, ONE_ROW)));
    const seen: { running: number; bytes: number }[] = [];
    const onToken = () => {
      const { running, loaded } = engine.snapshot();
      const mapped = Object.values(loaded!.counters.memory).reduce((sum, bytes) => sum + bytes);
      seen.push({ running, bytes: mapped + loaded!.memory.base - shape.fixedBytes });
      return undefined;
    };
    const tight = await Promise.all(
      prompts.map((prompt) =>
        answer(engine.generate, request(prompt, { limits: { memoryBytes }, onToken })),
      ),
    );
    expect(tight.map(({ output }) => output)).toEqual(roomy.map(({ output }) => output));
    expect(Math.max(...seen.map(({ running }) => running))).toBe(2);
    expect(Math.max(...seen.map(({ bytes }) => bytes))).toBeLessThanOrEqual(memoryBytes);
  });

  test('a budget lowered in mid-answer parks the latest requests, which lose nothing', async () => {
    const { engine, measureMemory, changeSettings } = await startWithTiny();
    const { shape, budgetSparing } = await measureMemory();
    const prompts = [0, 10, 20].map((start) => p70.slice(start, start + 9));
    const all = (changes = {}) =>
      Promise.all(prompts.map((prompt) => answer(engine.generate, request(prompt, changes))));
    engine.tune({ drafts: false });
    const roomy = await all();

    const memoryBytes = budgetSparing(1.5 * (sequenceBytes(shape, 21) + workBytes(shape, ONE_ROW)));
    const widths: number[] = [];
    const onToken = () => {
      if (widths.push(engine.snapshot().running) === 6) void changeSettings({ memoryBytes });
      return undefined;
    };
    const lowered = await all({ onToken });
    expect(widths).toEqual([...Array(6).fill(3), ...Array(30).fill(1)]);
    expect(lowered.map(({ output }) => output)).toEqual(roomy.map(({ output }) => output));
    expect(lowered.map(({ stats }) => stats.computedTokens)).toEqual([9, 9, 9]);
  });

  test('pressure shrinks a working engine and unloads an idle one', async () => {
    const { engine, context } = await startWithTiny();
    const expected = await answer(engine.generate, request(p7));
    const budgets: number[] = [];
    const onToken = () => {
      budgets.push(engine.snapshot().loaded!.memory.budget);
      if (budgets.length === 3) context.emit('system.memoryPressure', { level: 'critical' });
      return undefined;
    };
    const squeezed = await answer(
      engine.generate,
      request(p7, { onToken, limits: { memoryBytes: 4e9 } }),
    );
    expect(squeezed.output).toEqual(expected.output);
    expect([budgets[0], budgets.at(-1)]).toEqual([4e9, 2e9]);

    context.emit('system.memoryPressure', { level: 'warning' });
    await vi.waitFor(() => expect(engine.snapshot().loaded).toBeNull(), 10_000);
  });

  test('an idle model is unloaded, and loads again', async () => {
    const { engine, changeSettings } = await startWithTiny();
    const first = await engine.generate(request(p7));
    expect(engine.snapshot().loaded).toMatchObject({ model: 'tiny', load: 1 });
    await changeSettings({ idleUnloadMinutes: 0.001 });
    await vi.waitFor(() => expect(engine.snapshot().loaded).toBeNull(), 10_000);
    expect((await engine.generate(request(p7))).ids).toEqual(first.ids);
  });
});

test('a request for another model waits, and is not overtaken', async () => {
  const { engine, install } = await startWithTiny();
  await install('other');
  const order: string[] = [];
  await Promise.all(
    ['tiny', 'other', 'tiny'].map((model) =>
      engine.generate(request(p7, { model, maxTokens: 2, onToken: () => void order.push(model) })),
    ),
  );
  expect(order).toEqual(['tiny', 'tiny', 'other', 'other', 'tiny', 'tiny']);
});
