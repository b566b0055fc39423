/** Scores the cached positions with that many heads of that width. The best `kept` are attended to. */
export interface KimiIndexer {
  heads: number;
  width: number;
  kept: number;
}

/**
 * Tensor names are the checkpoint's, without the layer prefix, except that `kv_b_proj` is stored
 * as `self_attn.key_up.weight` [heads × kvRank, nopeWidth], each head's key part transposed, and
 * `self_attn.value_up.weight` [heads × valueWidth, kvRank].
 */
export interface KimiArchitecture {
  family: 'kimi-k3';
  layers: number;
  hidden: number;
  vocabulary: number;
  epsilon: number;
  residualBlock: number;
  /** Counted from 0; the other layers are MLA. */
  kdaLayers: number[];
  kdaHeads: number;
  kdaHeadWidth: number;
  convolutionWidth: number;
  gateLowerBound: number;
  mlaHeads: number;
  queryRank: number;
  kvRank: number;
  nopeWidth: number;
  ropeWidth: number;
  valueWidth: number;
  /** Kimi K3.1 has one in each MLA layer. */
  indexer?: KimiIndexer;
  /** Counted from 0; the other layers are dense. */
  moeLayers: number[];
  denseWidth: number;
  experts: number;
  chosenExperts: number;
  latentWidth: number;
  expertWidth: number;
  sharedWidth: number;
  routedScale: number;
  gateCap: number;
  upCap: number;
}

/** Tensor names are Llama's and Qwen3-MoE's, without the layer prefix: the router is `mlp.gate`. */
export interface DecoderArchitecture {
  family: 'decoder';
  layers: number;
  hidden: number;
  vocabulary: number;
  epsilon: number;
  heads: number;
  kvHeads: number;
  headWidth: number;
  /** Radians per position for each of the headWidth / 2 pairs, with any scaling applied. */
  ropeFrequencies: number[];
  normalizeQueriesAndKeys: boolean;
  /** Counted from 0; the other layers are dense. */
  moeLayers: number[];
  denseWidth: number;
  experts: number;
  chosenExperts: number;
  expertWidth: number;
  renormalize: boolean;
  /** Each multiplies. */
  embeddingScale: number;
  attentionScale: number;
  residualScale: number;
  logitScale: number;
}

/**
 * Tensor names are the checkpoint's, without the layer prefix, except that the embedding, the head
 * and the shared expert's three matrices are named as in Llama. An FP8 matrix includes its scales.
 */
export interface DeepSeekArchitecture {
  family: 'deepseek-v4';
  layers: number;
  hidden: number;
  vocabulary: number;
  epsilon: number;
  /** A row's residual streams, and the rounds of Sinkhorn's method that balance their exchange. */
  streams: number;
  balancingRounds: number;
  streamEpsilon: number;
  heads: number;
  headWidth: number;
  queryRank: number;
  outputGroups: number;
  outputRank: number;
  /** How many of the last tokens every layer attends to. */
  window: number;
  /** By layer, the tokens that make one entry, or 0. A layer with 4 chooses among its entries. */
  compressRatios: number[];
  indexHeads: number;
  indexWidth: number;
  chosenEntries: number;
  /** Radians per position for each pair that turns, in layers without entries and with them. */
  ropeFrequencies: number[];
  compressedRopeFrequencies: number[];
  /** All of them, so `denseWidth` is 0. */
  moeLayers: number[];
  /** In this many first layers, a table gives each token's experts. */
  tableLayers: number;
  denseWidth: number;
  experts: number;
  chosenExperts: number;
  expertWidth: number;
  routedScale: number;
  activationLimit: number;
}

export type Architecture = KimiArchitecture | DeepSeekArchitecture | DecoderArchitecture;

/**
 * DSpark, which drafts a block of tokens from Kimi K3's hidden states. Tensor names are its
 * checkpoint's, whole. It uses the model's embedding and output head.
 */
export interface DrafterArchitecture {
  /** It reads the residual stream's running sum as each of these layers begins. */
  taps: number[];
  blockSize: number;
  markovRank: number;
  maskToken: number;
  layers: number;
  heads: number;
  kvHeads: number;
  headWidth: number;
  denseWidth: number;
  /** How many of a sequence's last positions it attends to. */
  window: number;
  ropeTheta: number;
  epsilon: number;
}
