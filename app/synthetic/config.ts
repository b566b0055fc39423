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

export type KimiSizes = Partial<typeof RELEASE> & { kda?: Partial<typeof RELEASE_KDA> };

/** A `config.json` with the release's sizes but for those given. Every fourth layer and the last are MLA. */
export function kimiConfig({ kda, ...sizes }: KimiSizes): object {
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
    architectures: ['KimiK3ForConditionalGeneration'],
    model_type: 'kimi_k3',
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
    },
  };
}

/** The benchmark's model: 19.4 GB, with one layer of each kind or more at K3's real widths. */
export const SLICE_CONFIG = kimiConfig({
  num_hidden_layers: 4,
  num_experts: 256,
  vocab_size: 8192,
});
