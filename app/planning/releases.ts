import { parseConfig } from '../checkpoint/config';
import { parseDrafterConfig } from '../checkpoint/drafter-config';
import { modelShape } from '../checkpoint/shape';
import { CATALOGUE, CATALOGUE_IDS, type CatalogueId } from '../protocol/catalogue';
import type { ModelShape } from '../protocol/engine';
import { modelKey } from '../protocol/models';
import { drafterConfig, kimiConfig } from '../synthetic/config';
import { deepSeekConfig } from '../synthetic/deepseek-config';

export interface PlannedModel {
  title: string;
  shape: ModelShape;
  contextLength: number;
  bytes: number;
}

const STARTER_CONFIG = {
  model_type: 'granitemoe',
  hidden_act: 'silu',
  hidden_size: 1024,
  intermediate_size: 512,
  max_position_embeddings: 131_072,
  num_attention_heads: 16,
  num_experts_per_tok: 8,
  num_hidden_layers: 24,
  num_key_value_heads: 8,
  num_local_experts: 32,
  rms_norm_eps: 1e-6,
  rope_theta: 1_500_000,
  tie_word_embeddings: true,
  vocab_size: 49_155,
  attention_multiplier: 0.015625,
  embedding_multiplier: 12,
  logits_scaling: 6,
  residual_multiplier: 0.22,
};

/** Less its copies of the model's own tensors. */
const DRAFTER_BYTES = 4.8e9;

const CONFIGS: Record<CatalogueId, object> = {
  starter: STARTER_CONFIG,
  'deepseek-v4-flash': deepSeekConfig({}),
  'kimi-k3': kimiConfig({}),
  'kimi-k3.1-pro': kimiConfig({ indexer: {} }),
};

/** By its id or its Hub id, in any letter case. */
export function findInCatalogue(name: string): CatalogueId | undefined {
  return CATALOGUE_IDS.find((id) =>
    [id, modelKey(CATALOGUE[id].repository)].includes(modelKey(name)),
  );
}

/** From the sizes of its release, which are kept here so that planning needs no network. */
export function describeRelease(id: CatalogueId, withDrafter = false): PlannedModel {
  const { title, bytes } = CATALOGUE[id];
  const { architecture, contextLength } = parseConfig(CONFIGS[id]);
  if (!withDrafter) return { title, bytes, contextLength, shape: modelShape(architecture) };
  const shape = modelShape(architecture, {}, parseDrafterConfig(drafterConfig()).architecture);
  return { title: `${title} with its drafter`, bytes: bytes + DRAFTER_BYTES, contextLength, shape };
}
