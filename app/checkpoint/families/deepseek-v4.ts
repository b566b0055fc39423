import { z } from 'zod';
import { range, sumBy } from '../../base/numbers';
import type { DeepSeekArchitecture } from '../../addon';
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
  FP8_BLOCK,
  MXFP4_GROUP,
  PACKED_BYTES,
  projections,
  type ExpectedTensor,
  type ExpertPart,
  type Family,
  type ModelConfig,
  type Work,
} from '../family';
import { plainFrequencies, withYarn } from '../rope';

type Config = ModelConfig<DeepSeekArchitecture>;
/** By the engine's name. A tensor's own `name` is given only where the checkpoint's differs. */
type Tensors = Record<string, Omit<ExpectedTensor, 'name'> & { name?: string }>;

/** The checkpoint also holds a drafter, `mtp.*`, which we leave out. */
const LAYER_PREFIX = 'layers.';
/** Layers with this ratio compress overlapping blocks, and choose among their entries. */
const INDEXED_RATIO = 4;

const yarnFields = z.strictObject({
  type: z.literal('yarn').optional(),
  rope_type: z.literal('yarn').optional(),
  factor: positive,
  original_max_position_embeddings: contextLength,
  beta_fast: positive.default(32),
  beta_slow: positive.default(1),
});

const configFields = z.object({
  num_hidden_layers: layerCount,
  hidden_size: width.multipleOf(MXFP4_GROUP),
  vocab_size: width,
  rms_norm_eps: positive,
  hc_mult: z.int().min(1).max(16),
  hc_sinkhorn_iters: z.int().min(1).max(1000),
  hc_eps: z.number().min(0),
  num_attention_heads: width,
  head_dim: width,
  qk_rope_head_dim: width.multipleOf(2),
  q_lora_rank: width,
  o_groups: width,
  o_lora_rank: width,
  sliding_window: width,
  compress_ratios: z.array(z.int().min(0).max(4096)),
  index_n_heads: width,
  index_head_dim: width,
  index_topk: width,
  rope_theta: positive,
  compress_rope_theta: positive,
  rope_scaling: yarnFields.nullish(),
  rope_parameters: z.undefined("only the release's rope_scaling works").optional(),
  n_routed_experts: expertCount,
  num_experts_per_tok: expertCount,
  moe_intermediate_size: width.multipleOf(MXFP4_GROUP),
  num_hash_layers: z.int().min(0),
  routed_scaling_factor: positive,
  swiglu_limit: positive,
  max_position_embeddings: contextLength,
  expert_dtype: z.literal('fp4'),
  scoring_func: z.literal('sqrtsoftplus'),
  norm_topk_prob: z.literal(true),
  n_shared_experts: z.literal(1),
  num_key_value_heads: z.literal(1),
  topk_method: z.literal('noaux_tc').optional(),
  hidden_act: z.literal('silu').optional(),
  attention_bias: z.literal(false).optional(),
  tie_word_embeddings: z.literal(false).optional(),
  quantization_config: z.object({
    quant_method: z.literal('fp8'),
    fmt: z.literal('e4m3'),
    scale_fmt: z.literal('ue8m0'),
    weight_block_size: z.tuple([z.literal(FP8_BLOCK), z.literal(FP8_BLOCK)]),
  }),
});
type Fields = z.output<typeof configFields>;

function checkConsistent(fields: Fields): void {
  const need = (holds: boolean, field: keyof Fields, reason: string): void => {
    if (!holds) throw unsupported(field, fields[field], reason);
  };
  const { num_hidden_layers: layers, n_routed_experts: experts, head_dim: headWidth } = fields;
  const ratios = fields.compress_ratios.slice(0, layers);
  const channels = fields.num_attention_heads * headWidth;
  const narrowest = ratios.includes(INDEXED_RATIO)
    ? Math.min(headWidth, fields.index_head_dim)
    : headWidth;
  need(ratios.length === layers, 'compress_ratios', `expected one for each of ${layers} layers`);
  need(
    fields.num_experts_per_tok <= experts,
    'num_experts_per_tok',
    `there are only ${experts} experts`,
  );
  need(
    channels % fields.o_groups === 0,
    'o_groups',
    `it must divide the heads' ${channels} channels`,
  );
  need(
    fields.qk_rope_head_dim <= narrowest,
    'qk_rope_head_dim',
    `a head has only ${narrowest} channels`,
  );
}

function architectureOf(fields: Fields): DeepSeekArchitecture {
  const { num_hidden_layers: layers, qk_rope_head_dim: ropeWidth, rope_scaling: yarn } = fields;
  const theta = fields.compress_rope_theta;
  const unscaled = plainFrequencies(theta, ropeWidth);
  return {
    family: 'deepseek-v4',
    layers,
    hidden: fields.hidden_size,
    vocabulary: fields.vocab_size,
    epsilon: fields.rms_norm_eps,
    streams: fields.hc_mult,
    balancingRounds: fields.hc_sinkhorn_iters,
    streamEpsilon: fields.hc_eps,
    heads: fields.num_attention_heads,
    headWidth: fields.head_dim,
    queryRank: fields.q_lora_rank,
    outputGroups: fields.o_groups,
    outputRank: fields.o_lora_rank,
    window: fields.sliding_window,
    compressRatios: fields.compress_ratios.slice(0, layers),
    indexHeads: fields.index_n_heads,
    indexWidth: fields.index_head_dim,
    chosenEntries: fields.index_topk,
    ropeFrequencies: plainFrequencies(fields.rope_theta, ropeWidth),
    compressedRopeFrequencies: yarn ? withYarn(unscaled, theta, yarn) : unscaled,
    moeLayers: range(layers),
    tableLayers: Math.min(fields.num_hash_layers, layers),
    denseWidth: 0,
    experts: fields.n_routed_experts,
    chosenExperts: fields.num_experts_per_tok,
    expertWidth: fields.moe_intermediate_size,
    routedScale: fields.routed_scaling_factor,
    activationLimit: fields.swiglu_limit,
  };
}

function readConfig(json: unknown, modelType: string): Config {
  const fields = readFields(configFields, json);
  checkConsistent(fields);
  return {
    modelType,
    architecture: architectureOf(fields),
    contextLength: fields.max_position_embeddings,
    stopIds: [],
    tiedEmbeddings: false,
  };
}

const f32 = (...shape: number[]): Tensors[string] => ({ dtype: 'F32', shape });
const bf16 = (...shape: number[]): Tensors[string] => ({ dtype: 'BF16', shape });
const fp8 = (...shape: number[]): Tensors[string] => ({ dtype: 'F8_E4M3', shape });

function streamMix(name: string, model: DeepSeekArchitecture, atHead = false): Tensors {
  const { streams, hidden } = model;
  const shares = atHead ? streams : streams * (streams + 2);
  return {
    [`hc_${name}_fn`]: f32(shares, streams * hidden),
    [`hc_${name}_base`]: f32(shares),
    [`hc_${name}_scale`]: f32(atHead ? 1 : 3),
  };
}

function compressor(owner: string, ratio: number, entryWidth: number, hidden: number): Tensors {
  const channels = ratio === INDEXED_RATIO ? 2 * entryWidth : entryWidth;
  return {
    [`${owner}.compressor.wkv.weight`]: bf16(channels, hidden),
    [`${owner}.compressor.wgate.weight`]: bf16(channels, hidden),
    [`${owner}.compressor.ape`]: f32(ratio, channels),
    [`${owner}.compressor.norm.weight`]: bf16(entryWidth),
  };
}

function attention(model: DeepSeekArchitecture, ratio: number): Tensors {
  const { hidden, heads, headWidth, queryRank, indexHeads, indexWidth, outputGroups } = model;
  const outputWidth = outputGroups * model.outputRank;
  return {
    'attn.wq_a.weight': fp8(queryRank, hidden),
    'attn.q_norm.weight': bf16(queryRank),
    'attn.wq_b.weight': fp8(heads * headWidth, queryRank),
    'attn.wkv.weight': fp8(headWidth, hidden),
    'attn.kv_norm.weight': bf16(headWidth),
    ...(ratio > 0 && compressor('attn', ratio, headWidth, hidden)),
    ...(ratio === INDEXED_RATIO && {
      ...compressor('attn.indexer', ratio, indexWidth, hidden),
      'attn.indexer.wq_b.weight': fp8(indexHeads * indexWidth, queryRank),
      'attn.indexer.weights_proj.weight': bf16(indexHeads, hidden),
    }),
    'attn.attn_sink': f32(heads),
    'attn.wo_a.weight': fp8(outputWidth, (heads * headWidth) / outputGroups),
    'attn.wo_b.weight': fp8(hidden, outputWidth),
  };
}

function feedForward(model: DeepSeekArchitecture, layer: number): Tensors {
  const { hidden, experts, expertWidth, vocabulary, chosenExperts } = model;
  const shared = 'ffn.shared_experts';
  return {
    'ffn.gate.weight': bf16(experts, hidden),
    ...(layer < model.tableLayers
      ? { 'ffn.gate.tid2eid': { dtype: 'I64', shape: [vocabulary, chosenExperts] } }
      : { 'ffn.gate.bias': f32(experts) }),
    [`${shared}.gate_proj.weight`]: { ...fp8(expertWidth, hidden), name: `${shared}.w1.weight` },
    [`${shared}.up_proj.weight`]: { ...fp8(expertWidth, hidden), name: `${shared}.w3.weight` },
    [`${shared}.down_proj.weight`]: { ...fp8(hidden, expertWidth), name: `${shared}.w2.weight` },
  };
}

function tensorsOf(model: DeepSeekArchitecture, layer: number): Tensors {
  const { hidden, vocabulary } = model;
  if (layer === model.layers) {
    return {
      'embed_tokens.weight': { ...bf16(vocabulary, hidden), name: 'embed.weight' },
      ...streamMix('head', model, true),
      'norm.weight': bf16(hidden),
      'lm_head.weight': { ...bf16(vocabulary, hidden), name: 'head.weight' },
    };
  }
  return {
    ...streamMix('attn', model),
    'attn_norm.weight': bf16(hidden),
    ...attention(model, model.compressRatios[layer]!),
    ...streamMix('ffn', model),
    'ffn_norm.weight': bf16(hidden),
    ...feedForward(model, layer),
  };
}

function scalesOf(weights: string, shape: number[]): ExpectedTensor {
  return { name: weights.replace(/weight$/, 'scale'), dtype: 'F8_E8M0', shape };
}

function trunkTensors({ architecture: model }: Config, layer: number): Map<string, ExpectedTensor> {
  const prefix = layer === model.layers ? '' : `${LAYER_PREFIX}${layer}.`;
  return new Map(
    Object.entries(tensorsOf(model, layer)).map(([key, { name: own = key, dtype, shape }]) => {
      const name = prefix + own;
      const blocks = shape.map((size) => Math.ceil(size / FP8_BLOCK));
      const scales = dtype === 'F8_E4M3' ? scalesOf(name, blocks) : undefined;
      return [key, { name, dtype, shape, scales }];
    }),
  );
}

function expertParts({ architecture: model }: Config, layer: number, expert: number): ExpertPart[] {
  const { gate, up, down } = projections(model.expertWidth, model.hidden);
  return [gate, down, up].map(({ role, rows, columns }, index) => {
    const name = `${LAYER_PREFIX}${layer}.ffn.experts.${expert}.w${index + 1}.weight`;
    return {
      role,
      rows,
      columns,
      firstRow: 0,
      weights: { name, dtype: 'I8', shape: [rows, columns / 2] },
      scales: scalesOf(name, [rows, columns / MXFP4_GROUP]),
    };
  });
}

/** Sums a figure per weight over the matrices that each row of a step is multiplied by. */
function sumOverMatrices(
  model: DeepSeekArchitecture,
  perWeight: (dtype: ExpectedTensor['dtype']) => number,
): number {
  const matrices = range(model.layers)
    .flatMap((layer) => Object.entries(tensorsOf(model, layer)))
    .filter(([name, { shape }]) => shape.length === 2 && /(weight|fn)$/.test(name));
  return sumBy(matrices, ([, { dtype, shape }]) => shape[0]! * shape[1]! * perWeight(dtype));
}

function work(model: DeepSeekArchitecture): Work {
  const perKey = 2 * model.heads * model.headWidth;
  const ratios = model.compressRatios.filter((ratio) => ratio > 0);
  const indexed = ratios.filter((ratio) => ratio === INDEXED_RATIO).length;
  const perEntry = (ratio: number): number =>
    ratio === INDEXED_RATIO ? model.indexHeads * model.indexWidth : perKey;
  return {
    trunkWeights: sumOverMatrices(model, () => 1),
    expertWeights: 3 * model.hidden * model.expertWidth,
    attentionWork: 0,
    attentionWorkPerToken: sumBy(ratios, (ratio) => perEntry(ratio) / ratio),
    boundedAttention: [
      { tokens: model.window, workPerToken: model.layers * perKey },
      {
        tokens: model.chosenEntries * INDEXED_RATIO,
        workPerToken: (indexed * perKey) / INDEXED_RATIO,
      },
    ],
  };
}

/** DeepSeek V4 Flash. */
export const deepSeekV4: Family<DeepSeekArchitecture> = {
  modelTypes: { deepseek_v4: 'dsml' },
  readConfig,
  layerPrefix: LAYER_PREFIX,
  trunkTensors,
  expertParts,
  canDraft: false,
  work,
  trunkBytes: (model) =>
    sumOverMatrices(model, (dtype) => (dtype === 'BF16' ? PACKED_BYTES : dtype === 'F32' ? 4 : 1)),
  expertEncoding: 'mxfp4',
};
