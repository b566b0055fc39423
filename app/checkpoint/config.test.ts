import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { kimiConfig } from '../synthetic/config';
import { tinyCheckpoint } from '../testing/folders';
import { parseConfig } from './config';

const llama = {
  model_type: 'llama',
  num_hidden_layers: 4,
  hidden_size: 32,
  vocab_size: 100,
  intermediate_size: 64,
  num_attention_heads: 4,
  max_position_embeddings: 512,
};
const qwenMoe = {
  ...llama,
  model_type: 'qwen3_moe',
  num_experts: 8,
  num_experts_per_tok: 2,
  moe_intermediate_size: 16,
};
const kimi = JSON.parse(readFileSync(join(tinyCheckpoint, 'config.json'), 'utf8'));
const kimiWith = (fields) => ({ ...kimi, text_config: { ...kimi.text_config, ...fields } });
const sparse = kimiConfig({ num_hidden_layers: 9, indexer: {} }).text_config.dsa_config;
const sparseWith = (fields) => kimiWith({ dsa_config: { ...sparse, ...fields } });
const frequencies = (fields) => parseConfig({ ...llama, ...fields }).architecture.ropeFrequencies;

test("counts Kimi K3's layers from 0", () => {
  expect(parseConfig(kimi).architecture).toMatchObject({
    kdaLayers: [0, 1, 2, 4, 5, 6],
    moeLayers: [1, 2, 3, 4, 5, 6, 7, 8],
    sharedWidth: 128,
  });
});

test('a config labelled K3 that has an indexer does not run dense', () => {
  const { indexer } = parseConfig(sparseWith({})).architecture;
  expect(indexer).toEqual({ heads: 32, width: 128, kept: 2048 });
});

test("YaRN, added as Qwen's instructions say, lengthens the context", () => {
  const rope_scaling = { rope_type: 'yarn', factor: 4, original_max_position_embeddings: 400 };
  const config = { ...qwenMoe, sliding_window: 64, attention_dropout: 0.1, rope_scaling };
  expect(parseConfig(config).contextLength).toBe(1600);
});

test('gathers stop ids from both files', () => {
  const config = parseConfig({ ...llama, eos_token_id: 2 }, { eos_token_id: [7, 2] });
  expect(config.stopIds).toEqual([7, 2]);
});

test('leaves the layers of Qwen3-MoE dense that its config says', () => {
  const config = parseConfig({ ...qwenMoe, decoder_sparse_step: 2, mlp_only_layers: [3] });
  expect(config.architecture.moeLayers).toEqual([1]);
});

test('scales RoPE the same under its old and new spellings', () => {
  const expected = [0.25, 0.025, 0.0025, 0.00025].map((value) => expect.closeTo(value, 8));
  expect(frequencies({ rope_scaling: { type: 'linear', factor: 4 } })).toEqual(expected);

  const llama3 = {
    rope_type: 'llama3',
    factor: 8,
    low_freq_factor: 1,
    high_freq_factor: 4,
    original_max_position_embeddings: 64,
  };
  const old = frequencies({ rope_theta: 625, rope_scaling: llama3 });
  expect(frequencies({ rope_parameters: { ...llama3, rope_theta: 625 } })).toEqual(old);
  // Wavelengths of 6, 31, 157 and 785 tokens: kept, blended, and stretched twice.
  expect(old).toEqual([1, 0.085502, 0.005, 0.001].map((value) => expect.closeTo(value, 5)));
});

test.each([
  [{ ...llama, model_type: 'gemma3' }, 'model_type is "gemma3"'],
  [{ ...llama, hidden_size: undefined }, 'hidden_size is missing'],
  [{ ...llama, num_hidden_layers: 1e9 }, 'num_hidden_layers is 1000000000'],
  [{ ...llama, hidden_act: 'gelu' }, 'hidden_act is "gelu"'],
  [{ ...llama, attention_bias: true }, 'attention_bias is true'],
  [{ ...llama, num_key_value_heads: 3 }, 'num_key_value_heads is 3'],
  [{ ...llama, head_dim: 7 }, 'head_dim is 7'],
  [{ ...llama, layer_types: ['sliding_attention'] }, 'layer_types.0 is "sliding_attention"'],
  [{ ...llama, quantization_config: { quant_method: 'fp8' } }, 'quantization_config is {"quant'],
  [{ ...llama, rope_scaling: { rope_type: 'dynamic' } }, 'rope_scaling.rope_type is "dynamic"'],
  [{ ...llama, rope_scaling: { mrope_section: [2] } }, 'rope_scaling.mrope_section is [2]'],
  [{ ...llama, sliding_window: 4096 }, 'sliding_window is 4096'],
  [{ ...qwenMoe, dual_chunk_attention_config: {} }, 'dual_chunk_attention_config is {}'],
  [{ ...kimi, model_type: 'kimi_k31' }, 'text_config.dsa_config is missing'],
  [{ ...kimi, dsa_config: {} }, 'dsa_config is {}'],
  [kimiWith({ index_topk: 9 }), 'text_config.index_topk is 9'],
  [kimiWith({ rope_scaling: { type: 'yarn' } }), 'text_config.rope_scaling is {'],
  [sparseWith({ dsa_layers: [4] }), 'text_config.dsa_config.dsa_layers is [4]'],
  [sparseWith({ index_topk_freq: 2 }), 'text_config.dsa_config.index_topk_freq is 2'],
  [sparseWith({ index_rope_dim: 64 }), 'text_config.dsa_config.index_rope_dim is 64'],
  [sparseWith({ index_k_norm_type: 'rms' }), 'text_config.dsa_config.index_k_norm_type is "rms"'],
  [sparseWith({ local_tokens: 8 }), 'text_config.dsa_config.local_tokens is 8'],
  [{ ...llama, rope_parameters: { rope_type: 'linear' } }, 'rope_parameters.factor is missing'],
  [{ ...qwenMoe, num_experts_per_tok: 9 }, 'num_experts_per_tok is 9'],
  [kimiWith({ mla_use_nope: false }), 'text_config.mla_use_nope is false'],
  [kimiWith({ num_expert_group: 8 }), 'text_config.num_expert_group is 8'],
  [kimiWith({ num_key_value_heads: 1 }), 'text_config.num_key_value_heads is 1'],
  [kimiWith({ moe_intermediate_size: 48 }), 'text_config.moe_intermediate_size is 48'],
  [[], 'its content is []'],
])('refuses a config by field and value: %$', (config, message) => {
  expect(() => parseConfig(config)).toThrow(`Unsupported config.json: ${message}`);
});
