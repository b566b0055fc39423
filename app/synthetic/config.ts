import { range } from '../base/numbers';
import { controlIds } from './tokenizer';

/** The sizes of Kimi K3 as released. */
const RELEASE = {
  num_hidden_layers: 93,
  hidden_size: 7168,
  vocab_size: 163_840,
  attn_res_block_size: 12,
  num_attention_heads: 96,
  q_lora_rank: 1536,
  kv_lora_rank: 512,
  qk_nope_head_dim: 128,
  qk_rope_head_dim: 64,
  v_head_dim: 128,
  intermediate_size: 33_792,
  first_k_dense_replace: 1,
  num_experts: 896,
  num_experts_per_token: 16,
  num_shared_experts: 2,
  routed_expert_hidden_size: 3584,
  moe_intermediate_size: 3072,
  routed_scaling_factor: 1,
  activation_situ_beta: 4,
  activation_situ_linear_beta: 25,
  rms_norm_eps: 1e-5,
  max_position_embeddings: 1_048_576,
};

const RELEASE_KDA = {
  num_heads: 96,
  head_dim: 128,
  short_conv_kernel_size: 4,
  gate_lower_bound: -5,
};

/** What every K3 has. Other engines read some fields that we don't. */
const VARIANT = {
  architectures: ['KimiLinearForCausalLM'],
  model_type: 'kimi_linear',
  dtype: 'bfloat16',
  hidden_act: 'situ',
  latent_moe_use_norm: true,
  mla_use_nope: true,
  mla_use_output_gate: true,
  moe_layer_freq: 1,
  moe_renormalize: true,
  moe_router_activation_func: 'sigmoid',
  num_expert_group: 1,
  num_nextn_predict_layers: 0,
  tie_word_embeddings: false,
  topk_group: 1,
  topk_method: 'noaux_tc',
  use_grouped_topk: true,
  quantization_config: {
    format: 'mxfp4-pack-quantized',
    quant_method: 'compressed-tensors',
    quantization_status: 'compressed',
    config_groups: {
      group_0: {
        format: 'mxfp4-pack-quantized',
        targets: ['Linear'],
        weights: { type: 'float', num_bits: 4, group_size: 32, strategy: 'group', symmetric: true },
      },
    },
  },
};

const RELEASE_INDEXER = { index_topk: 2048, index_num_heads: 32, index_head_dim: 128 };

export type KimiSizes = Partial<typeof RELEASE> & {
  kda?: Partial<typeof RELEASE_KDA>;
  /** Makes it a Kimi K3.1. */
  indexer?: Partial<typeof RELEASE_INDEXER>;
};

/** A `config.json` with the release's sizes but for those given. Every fourth layer and the last are MLA. */
export function kimiConfig({ kda, indexer, ...sizes }: KimiSizes): object {
  const text = { ...RELEASE, ...sizes };
  const layers = range(text.num_hidden_layers).map((layer) => layer + 1);
  const isMla = (layer: number): boolean => layer % 4 === 0 || layer === layers.length;
  const control = controlIds(text.vocab_size);
  const ids = {
    bos_token_id: control['[BOS]'],
    eos_token_id: control['<|end_of_msg|>'],
    pad_token_id: text.vocab_size - 1,
  };
  return {
    architectures: [`Kimi${indexer ? 'K31' : 'K3'}ForConditionalGeneration`],
    model_type: indexer ? 'kimi_k31' : 'kimi_k3',
    dtype: 'bfloat16',
    tie_word_embeddings: false,
    ...ids,
    text_config: {
      ...VARIANT,
      ...text,
      ...ids,
      num_key_value_heads: text.num_attention_heads,
      linear_attn_config: {
        ...RELEASE_KDA,
        ...kda,
        kda_layers: layers.filter((layer) => !isMla(layer)),
        full_attn_layers: layers.filter(isMla),
        use_full_rank_gate: true,
      },
      ...(indexer && {
        dsa_config: {
          ...RELEASE_INDEXER,
          ...indexer,
          dsa_layers: layers.filter(isMla),
          index_k_norm_type: 'layernorm',
          index_rope_dim: 0,
          index_topk_freq: 1,
          index_skip_topk_offset: 1,
        },
      }),
    },
  };
}

const SLICE = { num_hidden_layers: 4, num_experts: 256, vocab_size: 8192 };

/** The benchmark's model: 19.4 GB, with one layer of each kind or more at K3's real widths. */
export const SLICE_CONFIG = kimiConfig(SLICE);

/** The config of DSpark as released, for a model with this vocabulary and these layers to tap. */
export function drafterConfig(
  vocabulary = RELEASE.vocab_size,
  taps = [24, 48, 72, 88, 92],
): object {
  const layers = 5;
  return {
    speculators_model_type: 'dspark',
    speculators_config: { verifier: { architectures: ['KimiK3ForConditionalGeneration'] } },
    aux_hidden_state_layer_ids: taps,
    block_size: 8,
    confidence_head_with_markov: true,
    draft_vocab_size: vocabulary,
    enable_confidence_head: true,
    markov_head_type: 'vanilla',
    markov_rank: 256,
    mask_token_id: vocabulary - 3,
    sample_from_anchor: true,
    sliding_window_non_causal: false,
    transformer_layer_config: {
      model_type: 'qwen3',
      attention_bias: false,
      head_dim: 64,
      hidden_act: 'silu',
      hidden_size: RELEASE.hidden_size,
      intermediate_size: 14_336,
      layer_types: range(layers).map(() => 'sliding_attention'),
      num_attention_heads: 96,
      num_hidden_layers: layers,
      num_key_value_heads: 16,
      rms_norm_eps: 1e-5,
      rope_parameters: { rope_theta: 10_000, rope_type: 'default' },
      sliding_window: 2048,
      vocab_size: vocabulary,
    },
  };
}

/** 4.6 GB. The slice has three layers to tap, so two are tapped twice to keep the release's size. */
export const SLICE_DRAFTER_CONFIG = drafterConfig(SLICE.vocab_size, [1, 2, 2, 3, 3]);
