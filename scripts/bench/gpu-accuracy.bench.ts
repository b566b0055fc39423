// Compares the GPU and the 8-bit trunk with the CPU. Every step goes to the GPU, even where
// the CPU is faster. MODEL names the fixture for forced routes, and a real model for the others.
import { readFileSync } from 'node:fs';
import { expect, test } from '@playwright/test';
import type { ModelLayout } from '../../app/addon';
import { compareLogits, logitsOf, tinyCase, type Setup } from '../../app/gpu/testing/accuracy';
import { fromRoot } from '../../e2e/harness';
import { modelName, startServices } from './installed-model';

const POSITIONS = 1000;
const ON_GPU = { device: 'everything', bufferBytes: 2 ** 28 } as const;

let services: ReturnType<typeof startServices>;
let layout: ModelLayout;

test.beforeAll(async () => {
  services = startServices();
  const user = { onDrive: () => {}, onRevoke: async () => {} };
  ({ layout } = await services.models.open(modelName(), user));
});
test.afterAll(() => services.stop());

async function compute(tokens: number[], setup: Setup) {
  const { logits, gpu } = await logitsOf(layout, tokens, setup);
  expect(gpu.failure).toBeUndefined();
  expect(gpu.wholeSteps).toBe(setup.device === 'cpu' ? 0 : 1);
  return logits;
}

/** Natural English that every checkout has. */
async function prose() {
  const text = await services.text.forModel(modelName());
  const tokens = await text.encodePrompt(
    readFileSync(fromRoot('node_modules/tokenizers/LICENSE'), 'utf8'),
  );
  return tokens.slice(0, POSITIONS);
}

async function compareWithCpu(setups: Record<string, Setup>) {
  const tokens = await prose();
  const exact = await compute(tokens, { device: 'cpu' });
  for (const [name, setup] of Object.entries(setups)) {
    console.log(name, compareLogits(await compute(tokens, setup), exact, POSITIONS));
  }
}

test("forced routes of Kimi K3's fixture", async () => {
  for (const name of ['p7', 'p70', 'p200']) {
    const { tokens, logits, forcedRoutes } = tinyCase(fromRoot('app/testing/fixtures/tiny'), name);
    const actual = await compute(tokens, { ...ON_GPU, forcedRoutes });
    console.log(name, compareLogits(actual, logits, tokens.length));
  }
});

test("forced routes of DeepSeek's fixture", async () => {
  for (const name of ['p7', 'p110', 'p270']) {
    const fixture = fromRoot('app/testing/fixtures/tiny-deepseek');
    const { tokens, logits, forcedRoutes } = tinyCase(fixture, name, 0);
    const actual = await compute(tokens, { ...ON_GPU, forcedRoutes });
    console.log(name, compareLogits(actual, logits, tokens.length));
  }
});

test('real model on the GPU', () =>
  compareWithCpu({ exact: ON_GPU, '8-bit trunk': { ...ON_GPU, roundTrunk: true } }));

test('real model on the CPU', () =>
  compareWithCpu({ '8-bit trunk': { device: 'cpu', roundTrunk: true } }));
