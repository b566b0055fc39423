import { z } from 'zod';
import { range } from '../base/numbers';
import type { KimiArchitecture } from '../addon';
import type { FamilyConfig } from './config';
import {
  contextLength,
  expertCount,
  layerCount,
  positive,
  readFields,
  tokenIds,
  unsupported,
  width,
} from './config-fields';

export const MXFP4_GROUP = 32;

const textConfig = z.object({
  num_hidden_layers: layerCount,
  hidden_size: width,
  vocab_size: width,
  rms_norm_eps: positive,
  attn_res_block_size: width,
  linear_attn_config: z.object({
    kda_layers: z.array(layerCount),
    full_attn_layers: z.array(layerCount),
    num_heads: width,
    head_dim: width,
    short_conv_kernel_size: width,
    gate_lower_bound: z.number().negative(),
    use_full_rank_gate: z.literal(true),
  }),
  num_attention_heads: width,
  num_key_value_heads: width.nullish(),
  q_lora_rank: width,
  kv_lora_rank: width,
  qk_nope_head_dim: width,
  qk_rope_head_dim: width,
  v_head_dim: width,
  intermediate_size: width,
  first_k_dense_replace: z.int().min(0),
  num_experts: expertCount,
  num_experts_per_token: expertCount,
  routed_expert_hidden_size: width.multipleOf(MXFP4_GROUP),
  moe_intermediate_size: width.multipleOf(MXFP4_GROUP),
  num_shared_experts: expertCount,
  routed_scaling_factor: positive,
  activation_situ_beta: positive,
  activation_situ_linear_beta: positive,
  max_position_embeddings: contextLength,
  eos_token_id: tokenIds,
  hidden_act: z.literal('situ'),
  moe_router_activation_func: z.literal('sigmoid'),
  moe_renormalize: z.literal(true),
  num_expert_group: z.literal(1),
  moe_layer_freq: z.literal(1),
  latent_moe_use_norm: z.literal(true),
  mla_use_nope: z.literal(true),
  mla_use_output_gate: z.literal(true),
  tie_word_embeddings: z.literal(false).optional(),
  quantization_config: z.object({ format: z.literal('mxfp4-pack-quantized') }),
});
type TextConfig = z.output<typeof textConfig>;

function checkConsistent(text: TextConfig): void {
  const heads = text.num_attention_heads;
  if ((text.num_key_value_heads ?? heads) !== heads) {
    const reason = `expected num_attention_heads, ${heads}`;
    throw unsupported('text_config.num_key_value_heads', text.num_key_value_heads, reason);
  }
  if (text.num_experts_per_token > text.num_experts) {
    const reason = `there are only ${text.num_experts} experts`;
    throw unsupported('text_config.num_experts_per_token', text.num_experts_per_token, reason);
  }
  const { kda_layers: kda, full_attn_layers: full } = text.linear_attn_config;
  const both = kda.find((layer) => full.includes(layer));
  if (both !== undefined) {
    const reason = `layer ${both} is also in full_attn_layers`;
    throw unsupported('text_config.linear_attn_config.kda_layers', kda, reason);
  }
}

function architectureOf(text: TextConfig): KimiArchitecture {
  const linear = text.linear_attn_config;
  const layers = range(text.num_hidden_layers);
  return {
    family: 'kimi-k3',
    layers: layers.length,
    hidden: text.hidden_size,
    vocabulary: text.vocab_size,
    epsilon: text.rms_norm_eps,
    residualBlock: text.attn_res_block_size,
    // The config counts layers from 1.
    kdaLayers: layers.filter((layer) => linear.kda_layers.includes(layer + 1)),
    kdaHeads: linear.num_heads,
    kdaHeadWidth: linear.head_dim,
    convolutionWidth: linear.short_conv_kernel_size,
    gateLowerBound: linear.gate_lower_bound,
    mlaHeads: text.num_attention_heads,
    queryRank: text.q_lora_rank,
    kvRank: text.kv_lora_rank,
    nopeWidth: text.qk_nope_head_dim,
    ropeWidth: text.qk_rope_head_dim,
    valueWidth: text.v_head_dim,
    moeLayers: layers.slice(text.first_k_dense_replace),
    denseWidth: text.intermediate_size,
    experts: text.num_experts,
    chosenExperts: text.num_experts_per_token,
    latentWidth: text.routed_expert_hidden_size,
    expertWidth: text.moe_intermediate_size,
    sharedWidth: text.moe_intermediate_size * text.num_shared_experts,
    routedScale: text.routed_scaling_factor,
    gateCap: text.activation_situ_beta,
    upCap: text.activation_situ_linear_beta,
  };
}

export function parseKimiConfig(json: unknown): FamilyConfig {
  const text = readFields(z.object({ text_config: textConfig }), json).text_config;
  checkConsistent(text);
  return {
    architecture: architectureOf(text),
    contextLength: text.max_position_embeddings,
    stopIds: [text.eos_token_id ?? []].flat(),
    tiedEmbeddings: false,
  };
}
