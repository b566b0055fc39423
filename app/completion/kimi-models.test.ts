import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { range } from '../base/numbers';
import { writeRandomCheckpoint } from '../synthetic/checkpoint';
import { kimiConfig } from '../synthetic/config';
import { scratchFolder, tinyCheckpoint, tinyKimi31 } from '../testing/folders';
import { referencePath } from '../testing/reference';
import { testCount } from '../testing/thorough';
import { installed, largestError, tinyCases, TOLERANCE } from './testing/installed';
import { PlainKimi } from './testing/plain-kimi';

const ODD = {
  num_hidden_layers: 6,
  hidden_size: 75,
  vocab_size: 301,
  attn_res_block_size: 4,
  num_attention_heads: 3,
  q_lora_rank: 21,
  kv_lora_rank: 37,
  qk_nope_head_dim: 13,
  qk_rope_head_dim: 5,
  v_head_dim: 19,
  intermediate_size: 51,
  first_k_dense_replace: 2,
  num_experts: 11,
  num_experts_per_token: 3,
  num_shared_experts: 3,
  routed_expert_hidden_size: 96,
  moe_intermediate_size: 32,
  routed_scaling_factor: 0.05,
  activation_situ_beta: 1.5,
  activation_situ_linear_beta: 2,
  rms_norm_eps: 1e-3,
  kda: { num_heads: 5, head_dim: 23, short_conv_kernel_size: 3, gate_lower_bound: -2 },
};

const SHAPES = {
  'odd widths and other constants': ODD,
  'no dense layer, blocks of one, every expert chosen, more heads than their width': {
    ...ODD,
    first_k_dense_replace: 0,
    attn_res_block_size: 1,
    num_experts: 3,
    num_shared_experts: 1,
    kda: { num_heads: 9, head_dim: 8, short_conv_kernel_size: 1 },
  },
  "K3.1's indexer, with so few heads that scores tie": {
    ...ODD,
    num_hidden_layers: 5,
    indexer: { index_topk: 29, index_num_heads: 2, index_head_dim: 11 },
  },
  'wide heads, one block, one expert chosen, a long convolution': {
    ...ODD,
    num_hidden_layers: 3,
    first_k_dense_replace: 1,
    hidden_size: 272,
    num_attention_heads: 1,
    kv_lora_rank: 520,
    v_head_dim: 144,
    num_experts_per_token: 1,
    moe_intermediate_size: 160,
    kda: { num_heads: 1, head_dim: 136, short_conv_kernel_size: 7 },
  },
};

async function randomModel(sizes) {
  const folder = scratchFolder();
  await writeRandomCheckpoint(folder, kimiConfig(sizes));
  return folder;
}

function plainLogits(folder, tokens) {
  const model = new PlainKimi(folder);
  return tokens.map((token) => model.logitsAfter(token));
}

test("tiny, on four folders, gives the logits and greedy tokens of Moonshot's model", async () => {
  const { greedy } = await installed(tinyCheckpoint);
  for (const expected of tinyCases()) {
    const { ids, logits } = await greedy({ ids: expected.tokens }, expected.greedy.length);
    expect(largestError(logits, expected.logits), expected.name).toBeLessThan(TOLERANCE);
    expect(ids, expected.name).toEqual(expected.greedy);
  }
});

test("tiny-3.1, on four folders, gives its reference's logits and greedy tokens", async () => {
  const { greedy } = await installed(tinyKimi31);
  for (const expected of tinyCases('tiny-3.1')) {
    const { ids, logits } = await greedy({ ids: expected.tokens }, expected.greedy.length);
    expect(largestError(logits, expected.logits), expected.name).toBeLessThan(TOLERANCE);
    expect(ids, expected.name).toEqual(expected.greedy);
  }
});

test("the plain formulas agree with Moonshot's model on tiny", () => {
  const { tokens, logits } = tinyCases().find(({ name }) => name === 'p7');
  expect(largestError(plainLogits(tinyCheckpoint, tokens).flat(), logits)).toBeLessThan(TOLERANCE);
});

test.for(Object.keys(SHAPES))('the engine agrees with the plain formulas: %s', async (name) => {
  const folder = await randomModel(SHAPES[name]);
  const { greedy } = await installed(folder);
  const prompt = range(70).map((at) => (at * 97) % ODD.vocab_size);
  const { ids, logits } = await greedy({ ids: prompt }, 8);
  const rows = plainLogits(folder, [...prompt, ...ids]);
  expect(largestError(logits, rows.slice(0, prompt.length).flat())).toBeLessThan(TOLERANCE);
  expect(ids).toEqual(
    rows.slice(prompt.length - 1, -1).map((row) => row.indexOf(Math.max(...row))),
  );
  expect(ids).toHaveLength(8);
});

test(
  "a thin model with K3's real counts and tokenizer installs and chats",
  { timeout: 600_000 },
  async (context) => {
    const tokenizer = referencePath(context, 'kimi-k3/tokenizer');
    const folder = await randomModel({
      // Each layer of experts has 5,376 tensors, and they are what takes the time.
      first_k_dense_replace: 93 - testCount(3, 92),
      hidden_size: 32,
      num_attention_heads: 1,
      q_lora_rank: 16,
      kv_lora_rank: 16,
      intermediate_size: 32,
      routed_expert_hidden_size: 32,
      moe_intermediate_size: 32,
      kda: { num_heads: 1, head_dim: 16 },
    });
    cpSync(tokenizer, folder, { recursive: true });
    const { client, greedy } = await installed(folder);
    expect(await client.call('models.list', {})).toMatchObject([
      { layers: 93, vocabulary: 163_840, weights: { experts: 896, chosenExperts: 16 } },
    ]);
    const { ids, text, logits, stats } = await greedy({ chat: 'Hello', effort: 'none' }, 4);
    expect(stats.promptTokens).toBe(22);
    expect(logits.every(Number.isFinite)).toBe(true);
    expect(ids).toHaveLength(4);
    expect(text).not.toBe('');
  },
);
