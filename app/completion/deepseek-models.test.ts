import { expect, test } from 'vitest';
import { range } from '../base/numbers';
import { writeRandomCheckpoint } from '../synthetic/checkpoint';
import { deepSeekConfig } from '../synthetic/deepseek-config';
import { scratchFolder, tinyDeepSeek } from '../testing/folders';
import { installed, largestError, tinyCases, TOLERANCE } from './testing/installed';
import { PlainDeepSeek } from './testing/plain-deepseek';

const ODD = {
  num_hidden_layers: 4,
  hidden_size: 160,
  vocab_size: 301,
  hc_mult: 3,
  hc_sinkhorn_iters: 2,
  num_attention_heads: 5,
  head_dim: 27,
  qk_rope_head_dim: 6,
  q_lora_rank: 21,
  o_groups: 3,
  o_lora_rank: 47,
  sliding_window: 5,
  compress_ratios: [4, 7, 0, 16],
  index_n_heads: 7,
  index_head_dim: 11,
  index_topk: 3,
  n_routed_experts: 7,
  num_experts_per_tok: 2,
  moe_intermediate_size: 32,
  num_hash_layers: 1,
  routed_scaling_factor: 0.7,
  swiglu_limit: 0.8,
};

const SHAPES = {
  'odd widths and ratios': ODD,
  'one stream, one head that turns whole, a window past a page, no table': {
    ...ODD,
    num_hidden_layers: 2,
    compress_ratios: [1, 4],
    hidden_size: 32,
    hc_mult: 1,
    hc_sinkhorn_iters: 1,
    num_attention_heads: 1,
    head_dim: 10,
    qk_rope_head_dim: 10,
    o_groups: 1,
    sliding_window: 66,
    index_topk: 1,
    num_hash_layers: 0,
    num_experts_per_tok: 7,
  },
};

function plainLogits(folder, tokens) {
  const model = new PlainDeepSeek(folder);
  return tokens.map((token) => model.logitsAfter(token));
}

test("the fixture, on four folders, gives the logits and greedy tokens of DeepSeek's model", async () => {
  const { greedy } = await installed(tinyDeepSeek);
  for (const expected of tinyCases('tiny-deepseek')) {
    const { ids, logits } = await greedy({ ids: expected.tokens }, expected.greedy.length);
    // Tighter than usual, since two mistakes that the fixture knows of stay within 1e-3.
    expect(largestError(logits, expected.logits), expected.name).toBeLessThan(2e-4);
    expect(ids, expected.name).toEqual(expected.greedy);
  }
});

test("the plain formulas agree with DeepSeek's model on the fixture", () => {
  const { tokens, logits } = tinyCases('tiny-deepseek').find(({ name }) => name === 'p7');
  expect(largestError(plainLogits(tinyDeepSeek, tokens).flat(), logits)).toBeLessThan(TOLERANCE);
});

test.for(Object.keys(SHAPES))('the engine agrees with the plain formulas: %s', async (name) => {
  const folder = scratchFolder();
  // Seed 0 has two experts 4e-7 apart, which float32 and float64 rank differently.
  await writeRandomCheckpoint(folder, deepSeekConfig(SHAPES[name]), { seed: 1 });
  const { greedy } = await installed(folder);
  const prompt = range(70).map((at) => (at * 97) % ODD.vocab_size);
  const { ids, logits } = await greedy({ ids: prompt }, 8);
  const rows = plainLogits(folder, [...prompt, ...ids]);
  expect(largestError(logits, rows.slice(0, prompt.length).flat())).toBeLessThan(TOLERANCE);
  expect(ids).toEqual(
    rows.slice(prompt.length - 1, -1).map((row) => row.indexOf(Math.max(...row))),
  );
  expect(ids).toHaveLength(8);

  const { stats } = await greedy({ chat: 'Hello', effort: 'none' }, 2);
  expect(stats.promptTokens).toBe(4 + 'Hello'.length);
});
