import { range } from '../base/numbers';

/** The sizes of DeepSeek V4 Flash as released. */
const RELEASE = {
  num_hidden_layers: 43,
  hidden_size: 4096,
  vocab_size: 129_280,
  hc_mult: 4,
  hc_sinkhorn_iters: 20,
  num_attention_heads: 64,
  head_dim: 512,
  qk_rope_head_dim: 64,
  q_lora_rank: 1024,
  o_groups: 8,
  o_lora_rank: 1024,
  sliding_window: 128,
  compress_ratios: range(43).map((layer): number => (layer < 2 ? 0 : layer % 2 === 0 ? 4 : 128)),
  index_n_heads: 64,
  index_head_dim: 128,
  index_topk: 512,
  n_routed_experts: 256,
  num_experts_per_tok: 6,
  moe_intermediate_size: 2048,
  num_hash_layers: 3,
  routed_scaling_factor: 1.5,
  swiglu_limit: 10,
  max_position_embeddings: 1_048_576,
};

/** What every V4 Flash has. Other engines read some fields that we don't. */
const VARIANT = {
  architectures: ['DeepseekV4ForCausalLM'],
  model_type: 'deepseek_v4',
  torch_dtype: 'bfloat16',
  bos_token_id: 0,
  eos_token_id: 1,
  expert_dtype: 'fp4',
  hidden_act: 'silu',
  n_shared_experts: 1,
  norm_topk_prob: true,
  num_key_value_heads: 1,
  num_nextn_predict_layers: 0,
  scoring_func: 'sqrtsoftplus',
  tie_word_embeddings: false,
  topk_method: 'noaux_tc',
  rms_norm_eps: 1e-6,
  hc_eps: 1e-6,
  rope_theta: 10_000,
  compress_rope_theta: 160_000,
  rope_scaling: {
    type: 'yarn',
    factor: 16,
    original_max_position_embeddings: 65_536,
    beta_fast: 32,
    beta_slow: 1,
  },
  quantization_config: {
    activation_scheme: 'dynamic',
    fmt: 'e4m3',
    quant_method: 'fp8',
    scale_fmt: 'ue8m0',
    weight_block_size: [128, 128],
  },
};

/** A `config.json` with the release's sizes but for those given. */
export function deepSeekConfig(sizes: Partial<typeof RELEASE>): object {
  return { ...VARIANT, ...RELEASE, ...sizes };
}

/** The benchmark's model: 14.4 GB, with a layer of each kind and all its experts. */
export const DEEPSEEK_SLICE_CONFIG = deepSeekConfig({
  num_hidden_layers: 4,
  compress_ratios: [0, 4, 128, 4],
  num_hash_layers: 1,
  vocab_size: 8192,
});
