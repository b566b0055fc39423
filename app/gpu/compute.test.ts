import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { range } from '../base/numbers';
import { installCheckpoint, installTiny } from '../models/testing/install';
import { fixtures, tinyDeepSeek, tinyKimi31 } from '../testing/folders';
import { compareLogits, logitsOf, openEngine, tinyCase } from './testing/accuracy';
import { CARD, METAL, SHARED_MEMORY, useBackend, withoutGgml } from './testing/stand-in';

const { tokens, logits: reference, forcedRoutes } = tinyCase(join(fixtures, 'tiny'), 'p70');
const SMALLEST_BUFFERS = 2 ** 20;

describe.skipIf(withoutGgml)('the engine on ggml', () => {
  // The stand-in rounds the experts' inputs to 8 bits, for which tiny's README gives 0.13 and 0.39.
  test.each([
    [SHARED_MEMORY, 2 ** 24],
    [CARD, SMALLEST_BUFFERS],
  ])('follows the reference on %s with %i bytes of buffers', async (backend, bufferBytes) => {
    useBackend(backend);
    const { layout } = await installTiny({ drives: 1 });
    const setup = { device: 'everything', forcedRoutes, bufferBytes } as const;
    const { logits, gpu } = await logitsOf(layout, tokens, setup);
    expect(gpu.failure).toBeUndefined();
    const { medianError, largestError } = compareLogits(logits, reference, tokens.length);
    expect(medianError).toBeGreaterThan(1e-3);
    expect(medianError).toBeLessThan(0.2);
    expect(largestError).toBeLessThan(0.7);
  });

  test.each(['p7', 'p70', 'p200'])(
    "follows the reference in %s under Metal's rules",
    async (name) => {
      useBackend(METAL);
      const { layout } = await installTiny({ drives: 1 });
      const { tokens, logits: reference, forcedRoutes } = tinyCase(join(fixtures, 'tiny'), name);
      const { logits, gpu } = await logitsOf(layout, tokens, {
        device: 'everything',
        forcedRoutes,
      });
      expect(gpu).toMatchObject({ wholeSteps: 1, refusedSteps: 0, copiedExpertBytes: 0 });
      const { medianError, largestError } = compareLogits(logits, reference, tokens.length);
      expect(medianError).toBeLessThan(0.019);
      expect(largestError).toBeLessThan(0.063);
    },
  );

  // Only the experts are forced. Where rounding picks another entry, a position is far off.
  test("follows DeepSeek's reference under Metal's rules", async () => {
    useBackend(METAL);
    const { layout } = await installCheckpoint(tinyDeepSeek, { drives: 1 });
    const expected = tinyCase(join(fixtures, 'tiny-deepseek'), 'p270', 0);
    const setup = { device: 'everything', forcedRoutes: expected.forcedRoutes } as const;
    const { logits, gpu } = await logitsOf(layout, expected.tokens, setup);
    expect(gpu).toMatchObject({ wholeSteps: 1, refusedSteps: 0, copiedExpertBytes: 0 });
    const { medianError, sameTopToken } = compareLogits(logits, expected.logits, 270);
    expect(medianError).toBeLessThan(0.03);
    expect(sameTopToken).toBeGreaterThan(0.95);
  });

  // Rounding to 16 bits swaps some nearly tied positions, and each swap moves its row's logits.
  test.each(['p70', 'p150'])("follows K3.1's reference in %s under Metal's rules", async (name) => {
    useBackend(METAL);
    const { layout } = await installCheckpoint(tinyKimi31, { drives: 1 });
    const { tokens, logits: reference, forcedRoutes } = tinyCase(join(fixtures, 'tiny-3.1'), name);
    const { logits, gpu } = await logitsOf(layout, tokens, { device: 'everything', forcedRoutes });
    expect(gpu).toMatchObject({ wholeSteps: 1, refusedSteps: 0, copiedExpertBytes: 0 });
    const { medianError, sameTopToken } = compareLogits(logits, reference, tokens.length);
    expect(medianError).toBeLessThan(0.019);
    expect(sameTopToken).toBeGreaterThan(0.97);
  });

  test.each(readdirSync(join(fixtures, 'decoders')).filter((name) => !name.includes('.')))(
    "takes a whole step of %s under Metal's rules",
    async (name) => {
      useBackend(METAL);
      const { layout } = await installCheckpoint(join(fixtures, 'decoders', name), { drives: 1 });
      const prompt = range(24).map((index) => 3 + index);
      const { logits, gpu } = await logitsOf(layout, prompt, { device: 'everything' });
      expect(gpu).toMatchObject({ wholeSteps: 1, refusedSteps: 0, copiedExpertBytes: 0 });
      const expected = await logitsOf(layout, prompt, { device: 'cpu' });
      expect(compareLogits(logits, expected.logits, prompt.length).medianError).toBeLessThan(0.01);
    },
  );

  test.each([SHARED_MEMORY, CARD, METAL])(
    'decodes from the 8-bit trunk on %s while the budget takes it away and gives it back',
    async (backend) => {
      useBackend(backend);
      const { layout } = await installCheckpoint(join(fixtures, 'decoders/llama'), { drives: 1 });
      const prompt = [5, 6, 7, 8];
      const expected = await logitsOf(layout, prompt, { device: 'cpu', roundTrunk: true });
      const engine = await openEngine(layout, { device: 'everything', roundTrunk: true });
      await engine.create(0);
      const rows = [];
      for (const [index, token] of prompt.entries()) {
        await engine.setBudget({
          residentTrunkBytes: index === 2 ? 0 : Infinity,
          trunkBufferBytes: 0,
          expertCacheBytes: 0,
          expertBufferBytes: 0,
        });
        const entry = { sequence: 0, tokens: Int32Array.of(token), logitRows: 1 };
        rows.push(...(await engine.step([entry]))[0]!);
        await engine.commit([1]);
      }
      expect(engine.counters().gpu.failure).toBeUndefined();
      await engine.close();
      const { meanDivergence } = compareLogits(Float32Array.from(rows), expected.logits, 4);
      expect(meanDivergence).toBeGreaterThan(0);
      expect(meanDivergence).toBeLessThan(0.01);
    },
  );

  test.each([
    ['error 40', 'The GPU failed'],
    ['nan 40', 'not a finite number'],
    ['hang 0', 'no answer'],
  ])('gives the CPU\'s own bits after the fault "%s" in mid-step', async (fault, reason) => {
    useBackend(CARD, fault);
    const { layout } = await installTiny({ drives: 1 });
    const patienceSeconds = fault.startsWith('hang') ? 0.2 : 60;
    const { logits, gpu } = await logitsOf(layout, tokens, { device: 'gpu', patienceSeconds });
    expect(gpu.failure).toContain(reason);
    expect(logits).toEqual((await logitsOf(layout, tokens, { device: 'cpu' })).logits);
  });
});
