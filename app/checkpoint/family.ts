import type { Architecture } from '../addon';
import type { ModelShape } from '../protocol/engine';

/** Weights of an MXFP4 matrix that share one scale. */
export const MXFP4_GROUP = 32;
/** The side of the square of an FP8 matrix that shares one scale. */
export const FP8_BLOCK = 128;
/** Stored bytes a weight of packed BF16. */
export const PACKED_BYTES = 12.03 / 8;

/** How a chat is written out and its reply read. `text/` has a loader for each. */
export type ChatFormatName = 'xtml' | 'xtml-3.1' | 'dsml' | 'template';

export interface ModelConfig<Model extends Architecture = Architecture> {
  /** `model_type` in config.json. */
  modelType: string;
  architecture: Model;
  contextLength: number;
  stopIds: number[];
  /** `lm_head` is the embedding, and need not be in the checkpoint. */
  tiedEmbeddings: boolean;
}

export interface ExpectedTensor {
  /** As in the checkpoint. */
  name: string;
  shape: number[];
  /** As released. F32, F16 and BF16 are accepted in place of each other. */
  dtype: 'BF16' | 'F32' | 'U8' | 'I8' | 'I64' | 'F8_E4M3' | 'F8_E8M0';
  /** Set on an FP8 matrix. */
  scales?: ExpectedTensor;
  /** Set on a vector that may be padded: any length from this one up is accepted. */
  leastLength?: number;
  /** Set on a trunk matrix that is stored as several. */
  split?: Split;
}

/** A matrix's rows come in equal groups, and each group holds these parts in this order. */
export interface Split {
  groups: number;
  parts: { name: string; rows: number; transposed: boolean }[];
}

/** One of an expert's three matrices. */
export interface Projection {
  role: 'gate' | 'up' | 'down';
  rows: number;
  columns: number;
}

/** Where a projection is: some rows of a tensor, with MXFP4's scales beside them. */
export interface ExpertPart extends Projection {
  weights: ExpectedTensor;
  firstRow: number;
  scales?: ExpectedTensor;
}

export type Work = Pick<
  ModelShape,
  'trunkWeights' | 'expertWeights' | 'attentionWork' | 'attentionWorkPerToken' | 'boundedAttention'
>;

/** All that TypeScript knows of the models that share one forward pass. */
export interface Family<Model extends Architecture = Architecture> {
  /** Each `model_type` that it runs, with the chat format of such models. */
  modelTypes: Readonly<Record<string, ChatFormatName>>;
  /** Refuses a config.json that we can't run exactly. Gives only the stop ids of nested sections. */
  readConfig(json: unknown, modelType: string): ModelConfig<Model>;
  /** What stands before the layer's number in the names of a layer's tensors. */
  layerPrefix: string;
  /**
   * By the name that the engine knows each by, in the order they are stored. Layer `layers` is
   * what lies outside the layers, and has `embed_tokens.weight` and `lm_head.weight`.
   */
  trunkTensors(config: ModelConfig<Model>, layer: number): Map<string, ExpectedTensor>;
  /** In the order that the checkpoint usually has them, so that an expert is one run of bytes. */
  expertParts(config: ModelConfig<Model>, layer: number, expert: number): ExpertPart[];
  /** Its models are offered as drafters for larger ones. */
  canDraft: boolean;
  /** The one of its types whose hidden states a drafter has been trained on. */
  drafterModelType?: string;
  /** For the cost model. */
  work(model: Model): Work;
  /** Of the layers' matrices as they are stored, unless they are all packed BF16. */
  trunkBytes?(model: Model): number;
  /** As released. Any float type is accepted in place of BF16. */
  expertEncoding: 'bf16' | 'mxfp4';
}

/** Shapes by tensor name. */
export type Shapes = Record<string, number[]>;

export function expectEach(
  shapes: Shapes,
  describe: (name: string, shape: number[]) => ExpectedTensor,
): Map<string, ExpectedTensor> {
  return new Map(Object.entries(shapes).map(([name, shape]) => [name, describe(name, shape)]));
}

export function feedForward(prefix: string, inner: number, outer: number): Shapes {
  return {
    [`${prefix}.gate_proj.weight`]: [inner, outer],
    [`${prefix}.up_proj.weight`]: [inner, outer],
    [`${prefix}.down_proj.weight`]: [outer, inner],
  };
}

export function projections(inner: number, outer: number): Record<Projection['role'], Projection> {
  return {
    gate: { role: 'gate', rows: inner, columns: outer },
    up: { role: 'up', rows: inner, columns: outer },
    down: { role: 'down', rows: outer, columns: inner },
  };
}
