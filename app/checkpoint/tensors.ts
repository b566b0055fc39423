import { range } from '../base/numbers';
import type { DecoderArchitecture, KimiArchitecture } from '../addon';
import type { ModelConfig } from './config';
import { MXFP4_GROUP } from './kimi-config';

export interface ExpectedTensor {
  /** As in the checkpoint. */
  name: string;
  shape: number[];
  /** As released. Any float type is accepted in place of another. */
  dtype: 'BF16' | 'F32' | 'U8';
}

type Shapes = Record<string, number[]>;

const KIMI_FLOAT32 = /conv1d|A_log|dt_bias|o_norm|correction_bias/;

function feedForward(prefix: string, inner: number, outer: number): Shapes {
  return {
    [`${prefix}.gate_proj.weight`]: [inner, outer],
    [`${prefix}.up_proj.weight`]: [inner, outer],
    [`${prefix}.down_proj.weight`]: [outer, inner],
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

function kimiLayer(model: KimiArchitecture, layer: number): Shapes {
  return {
    ...mix('self_attention', model.hidden),
    ...(model.kdaLayers.includes(layer) ? kda(model) : mla(model)),
    ...mix('mlp', model.hidden),
    ...(model.moeLayers.includes(layer)
      ? latentMoe(model)
      : feedForward('mlp', model.denseWidth, model.hidden)),
  };
}

function decoderLayer(model: DecoderArchitecture, layer: number): Shapes {
  const { hidden, heads, kvHeads, headWidth } = model;
  return {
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

function trunkShapes({ architecture: model }: ModelConfig, layer: number): Shapes {
  const { hidden, vocabulary } = model;
  if (layer === model.layers) {
    return {
      'embed_tokens.weight': [vocabulary, hidden],
      ...(model.family === 'kimi-k3' && mix('output_attn', hidden)),
      'norm.weight': [hidden],
      'lm_head.weight': [vocabulary, hidden],
    };
  }
  return {
    'input_layernorm.weight': [hidden],
    'post_attention_layernorm.weight': [hidden],
    ...(model.family === 'kimi-k3' ? kimiLayer(model, layer) : decoderLayer(model, layer)),
  };
}

function checkpointName(config: ModelConfig, layer: number, name: string): string {
  const root = config.modelType === 'kimi_k3' ? 'language_model.' : '';
  if (name === 'lm_head.weight') {
    return root + (config.tiedEmbeddings ? 'model.embed_tokens.weight' : name);
  }
  if (layer === config.architecture.layers) return `${root}model.${name}`;
  const isGraniteRouter = config.modelType === 'granitemoe' && name === 'mlp.gate.weight';
  const inLayer = isGraniteRouter ? 'block_sparse_moe.router.layer.weight' : name;
  return `${root}model.layers.${layer}.${inLayer}`;
}

/** Undefined for a tensor outside the text model's layers. */
export function layerOfTensor({ architecture }: ModelConfig, name: string): number | undefined {
  const layer = Number(/^(?:language_model\.)?model\.layers\.(\d+)\./.exec(name)?.[1]);
  return layer < architecture.layers ? layer : undefined;
}

/** By the name that the engine knows each by. Layer `layers` is what lies outside the layers. */
export function trunkTensors(config: ModelConfig, layer: number): Map<string, ExpectedTensor> {
  return new Map(
    Object.entries(trunkShapes(config, layer)).map(([name, shape]) => [
      name,
      {
        name: checkpointName(config, layer, name),
        shape,
        dtype: KIMI_FLOAT32.test(name) ? 'F32' : 'BF16',
      },
    ]),
  );
}

/** Where one of an expert's matrices is: some rows of a tensor, with MXFP4's scales beside them. */
export interface ExpertPart {
  role: 'gate' | 'up' | 'down';
  rows: number;
  columns: number;
  weights: ExpectedTensor;
  firstRow: number;
  scales?: ExpectedTensor;
}

/** In the order that the checkpoint usually has them, so that an expert is one run of bytes. */
export function expertParts(config: ModelConfig, layer: number, expert: number): ExpertPart[] {
  const model = config.architecture;
  const inner = model.expertWidth;
  const outer = model.family === 'kimi-k3' ? model.latentWidth : model.hidden;
  const gate = { role: 'gate', rows: inner, columns: outer, firstRow: 0 } as const;
  const up = { role: 'up', rows: inner, columns: outer, firstRow: 0 } as const;
  const down = { role: 'down', rows: outer, columns: inner, firstRow: 0 } as const;
  const tensor = (name: string, dtype: 'BF16' | 'U8', ...shape: number[]): ExpectedTensor => ({
    name: checkpointName(config, layer, name),
    shape,
    dtype,
  });

  if (config.modelType === 'kimi_k3') {
    return [gate, down, up].map(({ role, rows, columns, firstRow }, index) => {
      const name = `block_sparse_moe.experts.${expert}.w${index + 1}.weight`;
      const weights = tensor(`${name}_packed`, 'U8', rows, columns / 2);
      const scales = tensor(`${name}_scale`, 'U8', rows, columns / MXFP4_GROUP);
      return { role, rows, columns, firstRow, weights, scales };
    });
  }
  if (config.modelType === 'granitemoe') {
    const fused = (name: string, rows: number, columns: number): ExpectedTensor =>
      tensor(`block_sparse_moe.${name}_linear.weight`, 'BF16', model.experts, rows, columns);
    const input = fused('input', 2 * inner, outer);
    return [
      { ...gate, weights: input, firstRow: 2 * expert * inner },
      { ...up, weights: input, firstRow: (2 * expert + 1) * inner },
      { ...down, weights: fused('output', outer, inner), firstRow: expert * outer },
    ];
  }
  return [down, gate, up].map((part) => {
    const name = `mlp.experts.${expert}.${part.role}_proj.weight`;
    return { ...part, weights: tensor(name, 'BF16', part.rows, part.columns) };
  });
}

export function expertsIn({ architecture }: ModelConfig, layer: number): number[] {
  return architecture.moeLayers.includes(layer) ? range(architecture.experts) : [];
}

/** Everything that a checkpoint must hold for one layer. */
export function expectedTensors(config: ModelConfig, layer: number): ExpectedTensor[] {
  const ofExperts = expertsIn(config, layer)
    .flatMap((expert) => expertParts(config, layer, expert))
    .flatMap(({ weights, scales }) => (scales ? [weights, scales] : [weights]));
  const all = [...trunkTensors(config, layer).values(), ...ofExperts];
  return [...new Map(all.map((tensor) => [tensor.name, tensor])).values()];
}
