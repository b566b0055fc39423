// Kimi K3.1's one change to K3: in each MLA layer, an indexer picks the positions to attend to.

import { z } from 'zod';
import type { KimiArchitecture, KimiIndexer } from '../../addon';
import { unsupported, width } from '../config-fields';
import type { Shapes } from '../family';

export const dsaConfig = z.strictObject({
  dsa_layers: z.array(z.int()),
  index_topk: width,
  index_num_heads: width,
  index_head_dim: width,
  index_k_norm_type: z.literal('layernorm'),
  index_rope_dim: z.literal(0),
  index_topk_freq: z.literal(1).optional(),
  /** Matters only to layers that share a selection, which `index_topk_freq` rules out. */
  index_skip_topk_offset: z.int().optional(),
});

/** `mlaLayers` are counted from 1, as the config counts. */
export function indexerOf(fields: z.output<typeof dsaConfig>, mlaLayers: number[]): KimiIndexer {
  if (fields.dsa_layers.toSorted((a, b) => a - b).join() !== mlaLayers.join()) {
    const reason = `expected every layer with full attention, [${mlaLayers.join()}]`;
    throw unsupported('text_config.dsa_config.dsa_layers', fields.dsa_layers, reason);
  }
  return { heads: fields.index_num_heads, width: fields.index_head_dim, kept: fields.index_topk };
}

export function indexerShapes({ indexer, hidden, queryRank }: KimiArchitecture): Shapes {
  if (!indexer) return {};
  return {
    'self_attn.indexer.wq_b.weight': [indexer.heads * indexer.width, queryRank],
    'self_attn.indexer.wk.weight': [indexer.width, hidden],
    'self_attn.indexer.k_norm.weight': [indexer.width],
    'self_attn.indexer.k_norm.bias': [indexer.width],
    'self_attn.indexer.weights_proj.weight': [indexer.heads, hidden],
  };
}

/** Multiply-adds of one row's projections in one layer. */
export function indexerWeights({ indexer, hidden, queryRank }: KimiArchitecture): number {
  if (!indexer) return 0;
  return indexer.heads * indexer.width * queryRank + (indexer.width + indexer.heads) * hidden;
}
