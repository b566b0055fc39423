import { z } from 'zod';
import { range } from '../../base/numbers';
import type { KimiArchitecture } from '../../addon';
import { refuseUnknownAttention } from '../attention-settings';
import {
  contextLength,
  expertCount,
  layerCount,
  positive,
  readFields,
  tokenIds,
  unsupported,
  width,
} from '../config-fields';
import {
  expectEach,
  feedForward,
  MXFP4_GROUP,
  projections,
  type ExpectedTensor,
  type ExpertPart,
  type Family,
  type ModelConfig,
  type Shapes,
  type Split,
  type Work,
} from '../family';
import { dsaConfig, indexerOf, indexerShapes, indexerWeights } from './kimi-indexer';

type Config = ModelConfig<KimiArchitecture>;

/** The checkpoint also holds a vision tower, which we leave out. */
const ROOT = 'language_model.';
const LAYER_PREFIX = `${ROOT}model.layers.`;
const FLOAT32 = /conv1d|A_log|dt_bias|o_norm|correction_bias/;

const textConfig = z.object({
  num_hidden_layers: layerCount,
  hidden_size: width,
  vocab_size: width,
  rms_norm_eps: positive,
  attn_res_block_size: width,
  dsa_config: dsaConfig.nullish(),
  linear_attn_config: z.strictObject({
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
  const mlaLayers = layers.map((layer) => layer + 1).filter((n) => !linear.kda_layers.includes(n));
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
    ...(text.dsa_config && { indexer: indexerOf(text.dsa_config, mlaLayers) }),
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

function readConfig(json: unknown, modelType: string): Config {
  const text = readFields(z.object({ text_config: textConfig }), json).text_config;
  refuseUnknownAttention(json, {});
  // No layer of K3 rotates anything, so a base for RoPE means nothing.
  const known = { ...textConfig.shape, rope_theta: null };
  refuseUnknownAttention((json as { text_config: unknown }).text_config, known, 'text_config.');
  if (modelType === 'kimi_k31' && !text.dsa_config) {
    throw unsupported('text_config.dsa_config', text.dsa_config, 'Kimi K3.1 needs it');
  }
  checkConsistent(text);
  return {
    modelType,
    architecture: architectureOf(text),
    contextLength: text.max_position_embeddings,
    stopIds: [text.eos_token_id ?? []].flat(),
    tiedEmbeddings: false,
  };
}

function kda({ hidden, kdaHeads, kdaHeadWidth, convolutionWidth }: KimiArchitecture): Shapes {
  const channels = kdaHeads * kdaHeadWidth;
  return {
    'self_attn.q_proj.weight': [channels, hidden],
    'self_attn.k_proj.weight': [channels, hidden],
    'self_attn.v_proj.weight': [channels, hidden],
    'self_attn.q_conv1d.weight': [channels, 1, convolutionWidth],
    'self_attn.k_conv1d.weight': [channels, 1, convolutionWidth],
    'self_attn.v_conv1d.weight': [channels, 1, convolutionWidth],
    'self_attn.f_a_proj.weight': [kdaHeadWidth, hidden],
    'self_attn.f_b_proj.weight': [channels, kdaHeadWidth],
    'self_attn.b_proj.weight': [kdaHeads, hidden],
    // One entry a head; the release pads it to a head's width.
    'self_attn.A_log': [Math.max(kdaHeads, kdaHeadWidth)],
    'self_attn.dt_bias': [channels],
    'self_attn.o_norm.weight': [kdaHeadWidth],
    'self_attn.g_proj.weight': [channels, hidden],
    'self_attn.o_proj.weight': [hidden, channels],
  };
}

function mla(model: KimiArchitecture): Shapes {
  const { hidden, mlaHeads, queryRank, kvRank, nopeWidth, ropeWidth, valueWidth } = model;
  return {
    'self_attn.q_a_proj.weight': [queryRank, hidden],
    'self_attn.q_a_layernorm.weight': [queryRank],
    'self_attn.q_b_proj.weight': [mlaHeads * (nopeWidth + ropeWidth), queryRank],
    'self_attn.kv_a_proj_with_mqa.weight': [kvRank + ropeWidth, hidden],
    'self_attn.kv_a_layernorm.weight': [kvRank],
    'self_attn.kv_b_proj.weight': [mlaHeads * (nopeWidth + valueWidth), kvRank],
    'self_attn.g_proj.weight': [mlaHeads * valueWidth, hidden],
    'self_attn.o_proj.weight': [hidden, mlaHeads * valueWidth],
    ...indexerShapes(model),
  };
}

function latentMoe({ hidden, experts, latentWidth, sharedWidth }: KimiArchitecture): Shapes {
  return {
    'block_sparse_moe.gate.weight': [experts, hidden],
    'block_sparse_moe.gate.e_score_correction_bias': [experts],
    'block_sparse_moe.routed_expert_down_proj.weight': [latentWidth, hidden],
    ...feedForward('block_sparse_moe.shared_experts', sharedWidth, hidden),
    'block_sparse_moe.routed_expert_norm.weight': [latentWidth],
    'block_sparse_moe.routed_expert_up_proj.weight': [hidden, latentWidth],
  };
}

function mix(name: string, hidden: number): Shapes {
  return { [`${name}_res_norm.weight`]: [hidden], [`${name}_res_proj.weight`]: [1, hidden] };
}

function trunkShapes(model: KimiArchitecture, layer: number): Shapes {
  const { hidden, vocabulary } = model;
  if (layer === model.layers) {
    return {
      'embed_tokens.weight': [vocabulary, hidden],
      ...mix('output_attn', hidden),
      'norm.weight': [hidden],
      'lm_head.weight': [vocabulary, hidden],
    };
  }
  return {
    'input_layernorm.weight': [hidden],
    'post_attention_layernorm.weight': [hidden],
    ...mix('self_attention', hidden),
    ...(model.kdaLayers.includes(layer) ? kda(model) : mla(model)),
    ...mix('mlp', hidden),
    ...(model.moeLayers.includes(layer)
      ? latentMoe(model)
      : feedForward('mlp', model.denseWidth, hidden)),
  };
}

function checkpointName(model: KimiArchitecture, layer: number, name: string): string {
  if (name === 'lm_head.weight') return ROOT + name;
  return layer === model.layers ? `${ROOT}model.${name}` : `${LAYER_PREFIX}${layer}.${name}`;
}

/** Absorbed attention multiplies by each head's key part transposed, and by its value part. */
function keysAndValues({ mlaHeads, nopeWidth, valueWidth }: KimiArchitecture): Split {
  return {
    groups: mlaHeads,
    parts: [
      { name: 'self_attn.key_up.weight', rows: nopeWidth, transposed: true },
      { name: 'self_attn.value_up.weight', rows: valueWidth, transposed: false },
    ],
  };
}

function trunkTensors({ architecture: model }: Config, layer: number): Map<string, ExpectedTensor> {
  return expectEach(trunkShapes(model, layer), (name, shape) => ({
    name: checkpointName(model, layer, name),
    shape,
    dtype: FLOAT32.test(name) ? 'F32' : 'BF16',
    ...(name === 'self_attn.A_log' && { leastLength: model.kdaHeads }),
    ...(name === 'self_attn.kv_b_proj.weight' && { split: keysAndValues(model) }),
  }));
}

function expertParts({ architecture: model }: Config, layer: number, expert: number): ExpertPart[] {
  const { gate, up, down } = projections(model.expertWidth, model.latentWidth);
  return [gate, down, up].map(({ role, rows, columns }, index) => {
    const name = `${LAYER_PREFIX}${layer}.block_sparse_moe.experts.${expert}.w${index + 1}.weight`;
    return {
      role,
      rows,
      columns,
      firstRow: 0,
      weights: { name: `${name}_packed`, dtype: 'U8', shape: [rows, columns / 2] },
      scales: { name: `${name}_scale`, dtype: 'U8', shape: [rows, columns / MXFP4_GROUP] },
    };
  });
}

function work(model: KimiArchitecture): Work {
  const { hidden, kdaHeads, kdaHeadWidth, mlaHeads, kvRank, nopeWidth, ropeWidth } = model;
  const kdaLayers = model.kdaLayers.length;
  const mlaLayers = model.layers - kdaLayers;
  const moeLayers = model.moeLayers.length;
  const kdaWidth = kdaHeads * kdaHeadWidth;
  const kda = hidden * (5 * kdaWidth + kdaHeads + kdaHeadWidth) + kdaHeadWidth * kdaWidth;
  const mla =
    indexerWeights(model) +
    hidden * (model.queryRank + kvRank + ropeWidth + 2 * mlaHeads * model.valueWidth) +
    mlaHeads *
      (model.queryRank * (nopeWidth + ropeWidth) + kvRank * (nopeWidth + model.valueWidth));
  const moe = hidden * (model.experts + 2 * model.latentWidth + 3 * model.sharedWidth);
  const dense = 3 * hidden * model.denseWidth;
  const workPerToken = mlaLayers * mlaHeads * (2 * kvRank + ropeWidth);
  const { indexer } = model;
  return {
    trunkWeights:
      kdaLayers * kda + mlaLayers * mla + moeLayers * moe + (model.layers - moeLayers) * dense,
    expertWeights: 3 * model.latentWidth * model.expertWidth,
    attentionWork: kdaLayers * 4 * kdaWidth * kdaHeadWidth,
    attentionWorkPerToken: indexer ? mlaLayers * indexer.heads * indexer.width : workPerToken,
    ...(indexer && { boundedAttention: [{ tokens: indexer.kept, workPerToken }] }),
  };
}

export const kimiK3: Family<KimiArchitecture> = {
  modelTypes: { kimi_k3: 'xtml', kimi_k31: 'xtml-3.1' },
  readConfig,
  layerPrefix: LAYER_PREFIX,
  trunkTensors,
  expertParts,
  canDraft: false,
  drafterModelType: 'kimi_k3',
  work,
  expertEncoding: 'mxfp4',
};
