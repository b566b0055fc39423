import { z } from 'zod';
import type { Architecture, DrafterArchitecture } from '../addon';
import { range } from '../base/numbers';
import { inFile, layerCount, positive, readFields, unsupported, width } from './config-fields';
import { expectEach, feedForward, type ExpectedTensor, type Shapes } from './family';

const LAYERS = 'transformer_layer_config';
const TAPS = 'aux_hidden_state_layer_ids';
const MAX_TAPS = 16;
/** With the token that it follows, a block must fit in the rows that a step can take back. */
const MAX_BLOCK_SIZE = 15;

/** Other publishers' drafters differ in taps, masks and positions, and lack the first field. */
const fields = z.object({
  speculators_model_type: z.literal('dspark'),
  speculators_config: z.object({
    verifier: z.object({ architectures: z.tuple([z.literal('KimiK3ForConditionalGeneration')]) }),
  }),
  markov_head_type: z.literal('vanilla'),
  sample_from_anchor: z.literal(true),
  enable_confidence_head: z.literal(true),
  confidence_head_with_markov: z.literal(true),
  sliding_window_non_causal: z.literal(false),
  [TAPS]: z.array(layerCount).min(1).max(MAX_TAPS),
  block_size: z.int().min(1).max(MAX_BLOCK_SIZE),
  markov_rank: width,
  mask_token_id: z.int().min(0),
  draft_vocab_size: width,
  target_hidden_size: width.nullish(),
  [LAYERS]: z.object({
    model_type: z.literal('qwen3'),
    hidden_act: z.literal('silu'),
    attention_bias: z.literal(false),
    layer_types: z.array(z.literal('sliding_attention')),
    use_sliding_window: z.literal(true).optional(),
    rope_parameters: z.object({
      rope_type: z.literal('default'),
      rope_theta: positive,
      partial_rotary_factor: z.literal(1).optional(),
    }),
    rope_scaling: z.null().optional(),
    vocab_size: width,
    hidden_size: width,
    num_hidden_layers: layerCount,
    num_attention_heads: width,
    num_key_value_heads: width,
    head_dim: width.multipleOf(2),
    intermediate_size: width,
    sliding_window: width,
    rms_norm_eps: positive,
  }),
});
type Fields = z.output<typeof fields>;

/** `hidden` and `vocabulary` are those of the model that it was made for. */
export interface DrafterConfig extends Pick<Architecture, 'hidden' | 'vocabulary'> {
  architecture: DrafterArchitecture;
}

function checkConsistent(config: Fields): void {
  const { vocab_size: vocabulary, hidden_size: hidden, ...layer } = config[LAYERS];
  if (config.draft_vocab_size !== vocabulary) {
    const reason = `expected the whole vocabulary, ${vocabulary}`;
    throw unsupported('draft_vocab_size', config.draft_vocab_size, reason);
  }
  if ((config.target_hidden_size ?? hidden) !== hidden) {
    const reason = `expected its own hidden_size, ${hidden}`;
    throw unsupported('target_hidden_size', config.target_hidden_size, reason);
  }
  if (config.mask_token_id >= vocabulary) {
    throw unsupported('mask_token_id', config.mask_token_id, `there are ${vocabulary} tokens`);
  }
  if (layer.layer_types.length !== layer.num_hidden_layers) {
    const reason = `there are ${layer.num_hidden_layers} layers`;
    throw unsupported(`${LAYERS}.layer_types`, layer.layer_types, reason);
  }
  if (layer.num_attention_heads % layer.num_key_value_heads !== 0) {
    const reason = `expected a divisor of num_attention_heads, ${layer.num_attention_heads}`;
    throw unsupported(`${LAYERS}.num_key_value_heads`, layer.num_key_value_heads, reason);
  }
}

/** Takes a drafter's parsed config.json, and refuses what we can't run exactly. */
export function parseDrafterConfig(json: unknown): DrafterConfig {
  return inFile("drafter's config.json", () => {
    const config = readFields(fields, json);
    checkConsistent(config);
    const layer = config[LAYERS];
    const architecture: DrafterArchitecture = {
      taps: config[TAPS],
      blockSize: config.block_size,
      markovRank: config.markov_rank,
      maskToken: config.mask_token_id,
      layers: layer.num_hidden_layers,
      heads: layer.num_attention_heads,
      kvHeads: layer.num_key_value_heads,
      headWidth: layer.head_dim,
      denseWidth: layer.intermediate_size,
      window: layer.sliding_window,
      ropeTheta: layer.rope_parameters.rope_theta,
      epsilon: layer.rms_norm_eps,
    };
    return { architecture, hidden: layer.hidden_size, vocabulary: layer.vocab_size };
  });
}

/** The first field that does not fit the model, if any. */
export function findMisfit(drafter: DrafterConfig, model: Architecture): Error | undefined {
  const { hidden, vocabulary, architecture } = drafter;
  if (hidden !== model.hidden) {
    return unsupported(`${LAYERS}.hidden_size`, hidden, `the model's is ${model.hidden}`);
  }
  if (vocabulary !== model.vocabulary) {
    return unsupported(`${LAYERS}.vocab_size`, vocabulary, `the model's is ${model.vocabulary}`);
  }
  if (architecture.taps.some((tap) => tap >= model.layers)) {
    return unsupported(TAPS, architecture.taps, `the model's last layer is ${model.layers - 1}`);
  }
  return undefined;
}

function layerShapes({ architecture, hidden }: DrafterConfig, layer: number): Shapes {
  const { heads, kvHeads, headWidth, denseWidth } = architecture;
  const prefix = `layers.${layer}`;
  return {
    [`${prefix}.input_layernorm.weight`]: [hidden],
    [`${prefix}.self_attn.q_proj.weight`]: [heads * headWidth, hidden],
    [`${prefix}.self_attn.k_proj.weight`]: [kvHeads * headWidth, hidden],
    [`${prefix}.self_attn.v_proj.weight`]: [kvHeads * headWidth, hidden],
    [`${prefix}.self_attn.q_norm.weight`]: [headWidth],
    [`${prefix}.self_attn.k_norm.weight`]: [headWidth],
    [`${prefix}.self_attn.o_proj.weight`]: [hidden, heads * headWidth],
    [`${prefix}.post_attention_layernorm.weight`]: [hidden],
    ...feedForward(`${prefix}.mlp`, denseWidth, hidden),
  };
}

/** Those that are stored, in that order. The model's own embedding and output head are used. */
export function drafterTensors(config: DrafterConfig): Map<string, ExpectedTensor> {
  const { architecture, hidden, vocabulary } = config;
  const { taps, layers, markovRank } = architecture;
  const shapes: Shapes = {
    'fc.weight': [hidden, taps.length * hidden],
    'hidden_norm.weight': [hidden],
    ...Object.fromEntries(range(layers).flatMap((n) => Object.entries(layerShapes(config, n)))),
    'norm.weight': [hidden],
    'markov_head.markov_w1.weight': [vocabulary, markovRank],
    'markov_head.markov_w2.weight': [vocabulary, markovRank],
    'confidence_head.proj.weight': [1, hidden + markovRank],
    'confidence_head.proj.bias': [1],
  };
  return expectEach(shapes, (name, shape) => ({ name, shape, dtype: 'BF16' }));
}
