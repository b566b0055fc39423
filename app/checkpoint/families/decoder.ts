import { z } from 'zod';
import { range } from '../../base/numbers';
import type { DecoderArchitecture } from '../../addon';
import { refuseUnknownAttention } from '../attention-settings';
import {
  contextLength,
  expertCount,
  layerCount,
  positive,
  readFields,
  unsupported,
  width,
} from '../config-fields';
import {
  expectEach,
  feedForward,
  projections,
  type ExpectedTensor,
  type ExpertPart,
  type Family,
  type ModelConfig,
  type Shapes,
  type Work,
} from '../family';
import { readRope, ropeFields, type Rope } from '../rope';

type Config = ModelConfig<DecoderArchitecture>;

const LAYER_PREFIX = 'model.layers.';

const commonFields = z.object({
  num_hidden_layers: layerCount,
  hidden_size: width,
  vocab_size: width,
  intermediate_size: width,
  num_attention_heads: width,
  num_key_value_heads: width.nullish(),
  head_dim: width.nullish(),
  rms_norm_eps: positive.default(1e-6),
  max_position_embeddings: contextLength,
  tie_word_embeddings: z.boolean().default(false),
  hidden_act: z.literal('silu').optional(),
  attention_bias: z.literal(false).optional(),
  mlp_bias: z.literal(false).optional(),
  use_sliding_window: z.literal(false).optional(),
  layer_types: z.array(z.literal('full_attention')).nullish(),
  quantization_config: z.null('only unquantised F32, F16 and BF16 weights work').optional(),
});

const qwenMoeFields = z.object({
  num_experts: expertCount.optional(),
  num_local_experts: expertCount.optional(),
  num_experts_per_tok: expertCount,
  moe_intermediate_size: width,
  norm_topk_prob: z.boolean().default(false),
  decoder_sparse_step: layerCount.default(1),
  mlp_only_layers: z.array(z.int()).nullish(),
});

const graniteFields = z.object({
  num_local_experts: expertCount,
  num_experts_per_tok: expertCount,
  embedding_multiplier: positive.default(1),
  attention_multiplier: positive.default(1),
  residual_multiplier: positive.default(1),
  logits_scaling: positive.default(1),
});

function qwenMoe(json: unknown, dense: DecoderArchitecture): DecoderArchitecture {
  const fields = readFields(qwenMoeFields, json);
  const experts = fields.num_experts ?? fields.num_local_experts;
  if (experts === undefined) throw unsupported('num_experts', experts, 'expected a number');
  return {
    ...dense,
    moeLayers: range(dense.layers).filter(
      (layer) =>
        (layer + 1) % fields.decoder_sparse_step === 0 && !fields.mlp_only_layers?.includes(layer),
    ),
    experts,
    chosenExperts: fields.num_experts_per_tok,
    expertWidth: fields.moe_intermediate_size,
    renormalize: fields.norm_topk_prob,
  };
}

function graniteMoe(json: unknown, dense: DecoderArchitecture): DecoderArchitecture {
  const fields = readFields(graniteFields, json);
  return {
    ...dense,
    moeLayers: range(dense.layers),
    experts: fields.num_local_experts,
    chosenExperts: fields.num_experts_per_tok,
    expertWidth: dense.denseWidth,
    // A softmax over the chosen experts alone is a renormalised softmax over all of them.
    renormalize: true,
    embeddingScale: fields.embedding_multiplier,
    attentionScale: fields.attention_multiplier,
    residualScale: fields.residual_multiplier,
    logitScale: 1 / fields.logits_scaling,
  };
}

function headWidthOf(type: string, fields: z.output<typeof commonFields>): number {
  const even = Math.floor(fields.hidden_size / fields.num_attention_heads);
  const headWidth = fields.head_dim ?? (type === 'qwen3' ? 128 : even);
  if (headWidth === 0 || headWidth % 2 !== 0) {
    throw unsupported('head_dim', headWidth, 'expected a positive even number');
  }
  return headWidth;
}

function denseArchitecture(
  type: string,
  fields: z.output<typeof commonFields>,
  rope: Rope,
): DecoderArchitecture {
  const heads = fields.num_attention_heads;
  const kvHeads = fields.num_key_value_heads ?? heads;
  if (heads % kvHeads !== 0) {
    throw unsupported('num_key_value_heads', kvHeads, `it must divide the ${heads} heads`);
  }
  const headWidth = headWidthOf(type, fields);
  return {
    family: 'decoder',
    layers: fields.num_hidden_layers,
    hidden: fields.hidden_size,
    vocabulary: fields.vocab_size,
    epsilon: fields.rms_norm_eps,
    heads,
    kvHeads,
    headWidth,
    ropeFrequencies: rope.frequencies,
    normalizeQueriesAndKeys: type === 'qwen3' || type === 'qwen3_moe',
    moeLayers: [],
    denseWidth: fields.intermediate_size,
    experts: 0,
    chosenExperts: 0,
    expertWidth: 0,
    renormalize: false,
    embeddingScale: 1,
    attentionScale: 1 / Math.sqrt(headWidth),
    residualScale: 1,
    logitScale: 1,
  };
}

function readConfig(json: unknown, type: string): Config {
  const fields = readFields(commonFields, json);
  refuseUnknownAttention(json, {
    ...commonFields.shape,
    ...ropeFields.shape,
    ...(type === 'granitemoe' && graniteFields.shape),
    // Qwen states a window that only `use_sliding_window` would switch on.
    ...(type.startsWith('qwen') && { sliding_window: null }),
  });
  const rope = readRope(json, headWidthOf(type, fields), fields.max_position_embeddings);
  let architecture = denseArchitecture(type, fields, rope);
  if (type === 'qwen3_moe') architecture = qwenMoe(json, architecture);
  if (type === 'granitemoe') architecture = graniteMoe(json, architecture);
  const { experts, chosenExperts } = architecture;
  if (chosenExperts > experts) {
    throw unsupported('num_experts_per_tok', chosenExperts, `there are only ${experts} experts`);
  }
  return {
    modelType: type,
    architecture: {
      ...architecture,
      attentionScale: architecture.attentionScale * rope.sharpening,
    },
    contextLength: rope.contextLength,
    stopIds: [],
    tiedEmbeddings: fields.tie_word_embeddings,
  };
}

function trunkShapes(model: DecoderArchitecture, layer: number): Shapes {
  const { hidden, heads, kvHeads, headWidth, vocabulary } = model;
  if (layer === model.layers) {
    return {
      'embed_tokens.weight': [vocabulary, hidden],
      'norm.weight': [hidden],
      'lm_head.weight': [vocabulary, hidden],
    };
  }
  return {
    'input_layernorm.weight': [hidden],
    'post_attention_layernorm.weight': [hidden],
    'self_attn.q_proj.weight': [heads * headWidth, hidden],
    'self_attn.k_proj.weight': [kvHeads * headWidth, hidden],
    'self_attn.v_proj.weight': [kvHeads * headWidth, hidden],
    ...(model.normalizeQueriesAndKeys && {
      'self_attn.q_norm.weight': [headWidth],
      'self_attn.k_norm.weight': [headWidth],
    }),
    'self_attn.o_proj.weight': [hidden, heads * headWidth],
    ...(model.moeLayers.includes(layer)
      ? { 'mlp.gate.weight': [model.experts, hidden] }
      : feedForward('mlp', model.denseWidth, hidden)),
  };
}

function checkpointName(config: Config, layer: number, name: string): string {
  if (name === 'lm_head.weight') return config.tiedEmbeddings ? 'model.embed_tokens.weight' : name;
  if (layer === config.architecture.layers) return `model.${name}`;
  const isGraniteRouter = config.modelType === 'granitemoe' && name === 'mlp.gate.weight';
  return `${LAYER_PREFIX}${layer}.${isGraniteRouter ? 'block_sparse_moe.router.layer.weight' : name}`;
}

function trunkTensors(config: Config, layer: number): Map<string, ExpectedTensor> {
  return expectEach(trunkShapes(config.architecture, layer), (name, shape) => ({
    name: checkpointName(config, layer, name),
    shape,
    dtype: 'BF16',
  }));
}

function expertParts(config: Config, layer: number, expert: number): ExpertPart[] {
  const { experts, expertWidth: inner, hidden: outer } = config.architecture;
  const { gate, up, down } = projections(inner, outer);
  const tensor = (name: string, ...shape: number[]): ExpectedTensor => ({
    name: checkpointName(config, layer, name),
    shape,
    dtype: 'BF16',
  });
  if (config.modelType === 'granitemoe') {
    const input = tensor('block_sparse_moe.input_linear.weight', experts, 2 * inner, outer);
    const output = tensor('block_sparse_moe.output_linear.weight', experts, outer, inner);
    return [
      { ...gate, weights: input, firstRow: 2 * expert * inner },
      { ...up, weights: input, firstRow: (2 * expert + 1) * inner },
      { ...down, weights: output, firstRow: expert * outer },
    ];
  }
  return [down, gate, up].map((part) => {
    const name = `mlp.experts.${expert}.${part.role}_proj.weight`;
    return { ...part, weights: tensor(name, part.rows, part.columns), firstRow: 0 };
  });
}

function work(model: DecoderArchitecture): Work {
  const { layers, hidden, heads, headWidth } = model;
  const moeLayers = model.moeLayers.length;
  const attention = 2 * hidden * (heads + model.kvHeads) * headWidth;
  const dense = 3 * hidden * model.denseWidth;
  return {
    trunkWeights:
      layers * attention + moeLayers * hidden * model.experts + (layers - moeLayers) * dense,
    expertWeights: moeLayers > 0 ? 3 * hidden * model.expertWidth : 0,
    attentionWork: 0,
    attentionWorkPerToken: layers * heads * 2 * headWidth,
  };
}

/** Llama and its close kin, with or without experts. */
export const decoder: Family<DecoderArchitecture> = {
  modelTypes: {
    llama: 'template',
    qwen3: 'template',
    qwen3_moe: 'template',
    granitemoe: 'template',
  },
  readConfig,
  layerPrefix: LAYER_PREFIX,
  trunkTensors,
  expertParts,
  canDraft: true,
  work,
  expertEncoding: 'bf16',
};
