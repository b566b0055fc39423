import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

/**
 * How a matrix's bytes are laid out. All are row-major. `packed-bf16` is what `packPanel` writes;
 * `mxfp4` is the checkpoint's `weight_packed`, with its `weight_scale` at `scaleOffset`;
 * `mxfp4-blocks` is the same weights as `reorderMxfp4` writes them, which a GPU reads as they lie.
 * `fp8` is E4M3 bytes, followed by an E8M0 scale for each square of 128. `i64` is a table of ids.
 */
export type Encoding =
  'f32' | 'f16' | 'bf16' | 'packed-bf16' | 'mxfp4' | 'mxfp4-blocks' | 'fp8' | 'i64';

/** Chunks, file offsets and reads are multiples of this, the page size of Apple Silicon. */
export const ALIGNMENT = 16_384;

/** Whole rows of a trunk tensor: the unit that is kept in memory or streamed. */
export interface Panel {
  blob: number;
  rows: number;
  encoding: Exclude<Encoding, 'mxfp4' | 'mxfp4-blocks'>;
}

/** A vector is one row; a convolution is a row per channel. `embed_tokens` is never packed. */
export interface TrunkTensor {
  columns: number;
  panels: Panel[];
}

export interface ExpertMatrix {
  encoding: Exclude<Encoding, 'packed-bf16' | 'fp8' | 'i64'>;
  rows: number;
  columns: number;
  /** Bytes from the start of the expert's blob. */
  offset: number;
  scaleOffset?: number;
}

/** Expert `e` is blob `firstBlob + e`. All experts of a layer share one layout. */
export interface ExpertLayout {
  firstBlob: number;
  count: number;
  gate: ExpertMatrix;
  up: ExpertMatrix;
  down: ExpertMatrix;
}

/**
 * Where one layer's bytes are. A blob is a panel or an expert, cut into equal chunks and
 * zero-padded to a whole one. An extent is a run of one blob's chunks in one drive's file.
 * Extents may overlap, and a drive may hold several of one blob.
 */
export interface LayerLayout {
  /** The layer's file in each drive's folder, by drive index. */
  files: string[];
  /** Two numbers a blob: bytes per chunk, chunk count. */
  blobs: Uint32Array;
  /** The CRC32C of every chunk, blob after blob. */
  checksums: Uint32Array;
  /** Five numbers an extent: blob, drive, first chunk, chunk count, file offset / ALIGNMENT. */
  extents: Uint32Array;
  tensors: Record<string, TrunkTensor>;
  experts?: ExpertLayout;
}

export interface DriveLocation {
  /** Names the drive in errors, and holds the layer files. Empty if the drive is absent. */
  folder: string;
  /** A file that only this drive's folder has. Without it the drive counts as absent. */
  marker: string;
  /** Measured; the reader starts from it and then follows the live rate. */
  bytesPerSecond: number;
}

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

export interface ModelLayout {
  architecture: Architecture;
  drafter?: DrafterArchitecture;
  drives: DriveLocation[];
  /**
   * One a layer, then one for `embed_tokens.weight`, `lm_head.weight` (stored even when tied),
   * `norm.weight` and K3's `output_attn_res_{norm,proj}.weight`, then one for the drafter, if any.
   */
  layers: LayerLayout[];
}

/** What sequences and steps take in memory. */
export interface Footprint {
  /** KDA's state, held by each sequence that has a token. Forks share it until they step. */
  stateBytes: number;
  /** Keys and values grow by pages. Forks share the full ones. */
  pageTokens: number;
  pageBytes: number;
  /** A step takes `workBytes`, `rowBytes` a row and `logitBytes` a row of logits. */
  workBytes: number;
  rowBytes: number;
  logitBytes: number;
  /**
   * Up to `maxLoggedRows` rows of one sequence take `loggedRowBytes` each until the commit, and
   * any leading part of them can be accepted. More rows take a second `stateBytes` instead, and
   * are accepted all or none; if they are `drafted`, they take both and can be accepted in part.
   */
  maxLoggedRows: number;
  loggedRowBytes: number;
  drafter?: {
    /** A sequence's window grows by pages as its other cache does, but holds at most this many. */
    windowPages: number;
    windowPageBytes: number;
    /** A draft takes the step's `workBytes`, and these for each row and each sequence. */
    rowBytes: number;
    sequenceBytes: number;
  };
}

export interface WeightSizes {
  /** Vectors and the read tables, which always stay in memory. */
  fixedBytes: number;
  /** Every matrix that can be resident, the drafter's too. The embedding is read row by row and is not among them. */
  trunkBytes: number;
  largestPanelBytes: number;
  /** One expert's buffer; 0 for a dense model. */
  expertBytes: number;
}

/** Weight memory is `fixedBytes` plus the sum of these, taken as it is first needed. */
export interface WeightBudget {
  /** Panels that don't fit are streamed on every step. */
  residentTrunkBytes: number;
  /** Read-ahead for streamed panels. Raised to one panel if any is streamed. */
  trunkBufferBytes: number;
  /** Experts kept between steps; may be 0. */
  expertCacheBytes: number;
  /** Experts in flight. Raised to one expert; a token's experts or more keeps the drives busy. */
  expertBufferBytes: number;
}

export interface StepEntry {
  sequence: number;
  tokens: Int32Array;
  /** How many of the last rows return logits. */
  logitRows: number;
  /** The tokens end in drafts, so the commit may accept any leading part of them. */
  drafted?: boolean;
}

export interface DraftEntry {
  sequence: number;
  /** The tokens that are known to follow the sequence: at least one, and at most a block's rows. */
  tokens: Int32Array;
  temperature: number;
  topP: number;
  /** Unless the temperature is 0: the number in [0, 1) that draws each drafted token. */
  fractions: number[];
}

/** A block of `rows` drafts that many tokens, less one for each known token after the first. */
export interface Draft {
  tokens: Int32Array;
  /** The drafter's own estimate that each is right, if those before it are. */
  confidences: Float32Array;
  /** Row after row, if they were asked for. */
  logits: Float32Array;
}

export interface DriveCounters {
  /** A read found the drive gone, and `setDrive` has not brought it back. */
  absent: boolean;
  bytesRead: number;
  reads: number;
  /** Summed over reads, so divided by `reads` it is the mean latency. */
  readSeconds: number;
  /** Time with at least one read in flight. */
  busySeconds: number;
  /** Time that compute waited for a blob whose last bytes came from this drive. */
  waitedSeconds: number;
  damagedChunks: number;
}

/** The GPU works while the CPU builds its next work, and a card's uploads overlap both. */
export interface GpuCounters {
  /** Steps that ran there whole, that ran only their experts there, and that it could not take. */
  wholeSteps: number;
  splitSteps: number;
  refusedSteps: number;
  submissions: number;
  /** Times that the CPU waited for results, rather than for a buffer to be free. */
  valueWaits: number;
  /** Expert bytes that the CPU reordered or copied for it. */
  copiedExpertBytes: number;
  uploadSeconds: number;
  computeSeconds: number;
  downloadSeconds: number;
  /** Time that the driver took over new shaders. */
  compileSeconds: number;
  waitSeconds: number;
  /** Why the engine went on with the CPU since the last `setGpu`, if it did. */
  failure?: string;
  /** Sequences whose memory went with it. Every call on one but `free` rejects. */
  lostSequences: number;
  /** Why it last refused a step. */
  refusal?: string;
}

/** Totals since the engine opened, except `suspended`, `memory` and those on wiring. */
export interface Counters {
  drives: DriveCounters[];
  /** A step is waiting for an absent drive. */
  suspended: boolean;
  /** Each expert counts once per step, as a hit in the cache or as a read. */
  expertHits: number;
  expertReads: number;
  /** Experts read on a guess, and how many of those the router then chose. */
  guesses: number;
  guessesUsed: number;
  /** Bytes of the blobs that steps read and used. */
  usefulBytes: number;
  /** Where the steps' time went. */
  seconds: {
    dense: number;
    experts: number;
    attention: number;
    expertWait: number;
    trunkWait: number;
    other: number;
  };
  gpu: GpuCounters;
  /** The weights that are wired now, and whether the system refused more since the last budget. */
  wiredBytes: number;
  wiringRefused: boolean;
  /** Bytes mapped now, not counting a card's. The GPU's buffers are among `work`. */
  memory: { trunk: number; expertCache: number; sequences: number; work: number };
}

export interface EngineOptions {
  threads: number;
  /** Read experts before their router runs. On unless a benchmark compares. */
  guessExperts?: boolean;
  /** For benchmarks: read through the page cache. */
  cachedReads?: boolean;
  /** Rounds the trunk's matrices to 8 bits as they are read. `weightSizes` allows for it. */
  roundTrunk?: boolean;
  /** Wires the weights that stay in memory, up to this much, so that they are never compressed. */
  wireLimitBytes?: number;
  /** For tests of accuracy: by layer, the experts that each row of a step must choose. */
  forcedRoutes?: Uint32Array[];
}

export interface GpuOptions {
  /** The paths of our ggml module and of one of ggml's back ends. */
  module: string;
  backend: string;
  /** For staged weights and rows, and the values inside an operation. At least 1 MiB. */
  bufferBytes: number;
  /** A submission that takes longer counts as a hang. */
  patienceSeconds: number;
  /** A card keeps this much of the resident trunk, unpacked. */
  keptTrunkBytes?: number;
  /** For tests: every step goes to the GPU, whole or with only its experts, even if that is slower. */
  everything?: boolean;
  expertsOnly?: boolean;
}

/**
 * One loaded model. Methods that return a promise, and those on sequences, run in the order they
 * were called on the engine's own thread. `stop`, `setDrive`, `capDrive` and `counters` act at once.
 */
export interface NativeEngine {
  readonly weightSizes: WeightSizes;
  setBudget(budget: WeightBudget): Promise<void>;
  setThreads(threads: number): Promise<void>;
  /**
   * Lets later steps use the GPU, or with null only the CPU. If the GPU doesn't open or fails in a
   * step, that step and the later ones run on the CPU, and the counters say why. A failure loses
   * the sequences that lay on a card, and those whose commit it struck.
   */
  setGpu(options: GpuOptions | null): Promise<void>;

  /** Starts an empty sequence under an id of the caller's choice. */
  create(sequence: number): Promise<void>;
  fork(source: number, sequence: number): Promise<void>;
  free(sequence: number): Promise<void>;
  /** Writes the committed state, checksummed, and resolves to its size. The caller renames it. */
  save(sequence: number, path: string): Promise<number>;
  /** Starts a sequence from a file and resolves to its token count. Rejects a damaged file. */
  load(sequence: number, path: string): Promise<number>;

  /**
   * Runs the entries' tokens through the model and changes no sequence. Resolves to each entry's
   * logits, row after row, or null if it was stopped. Rejects on damage that has no copy. While a
   * needed drive is absent it waits.
   */
  step(entries: StepEntry[], onLayer?: (done: number) => void): Promise<(Float32Array | null)[]>;
  /** Appends that many leading tokens of each entry of the last step: 0 for a stopped one. */
  commit(accepted: number[]): Promise<void>;
  /**
   * Runs the drafter on a block of that many rows for each entry, and changes no sequence. The
   * drafts are empty if all entries were stopped, or if the GPU failed or refused.
   */
  draft(entries: DraftEntry[], rows: number, withLogits?: boolean): Promise<Draft[]>;
  /** For tests of accuracy: the drafter's taps of each row of the last step, before its commit. */
  taps(): Promise<Float32Array>;
  /** Drops the sequence's rows from the step or draft that was last asked for, within a layer. */
  stop(sequence: number): void;

  /** Says where a drive is now, or with null that it is gone. */
  setDrive(drive: number, folder: string | null): void;
  /** For benchmarks: paces the drive's reads. 0 lifts the cap. */
  capDrive(drive: number, bytesPerSecond: number): void;
  counters(): Counters;
  /** Stops any step and gives all memory back. */
  close(): Promise<void>;
}

export interface Addon {
  /** Reads nothing yet: weights load as steps first need them. Throws on a wrong layout. */
  Engine: new (layout: ModelLayout, options: EngineOptions) => NativeEngine;
  footprint(architecture: Architecture, drafter?: DrafterArchitecture): Footprint;
  /** Changes whenever the same weights and tokens would give other bits. */
  numericsVersion: number;
  instructionSet: 'avx2' | 'neon';
  /** This process's compressed and swapped pages, which `rss` leaves out. */
  pagedOutBytes(): number;
  /** Runs the `check-gpu` program from its library, on this thread, and returns its exit code. */
  checkGpu(library: string, options: string[]): number;

  // These run on Node's thread pool. Leave their buffers alone until they settle.
  /** The CRC32C of each chunk of `data`, whose length is a multiple of `chunkBytes`. */
  checksums(data: Uint8Array, chunkBytes: number): Promise<Uint32Array>;
  /**
   * Packs BF16 rows into `target`, which is as long as `source`. Resolves to the packed length, or
   * to null if they don't pack well and should stay plain.
   */
  packPanel(source: Uint8Array, columns: number, target: Uint8Array): Promise<number | null>;
  /** The inverse: fills `target` with the BF16 rows. */
  unpackPanel(source: Uint8Array, columns: number, target: Uint8Array): Promise<void>;
  /** Fills `blocks`, which is as long as the other two together, with `mxfp4-blocks`. */
  reorderMxfp4(packed: Uint8Array, scales: Uint8Array, blocks: Uint8Array): Promise<void>;
  /** The inverse: fills `packed` and `scales`. */
  restoreMxfp4(blocks: Uint8Array, packed: Uint8Array, scales: Uint8Array): Promise<void>;
  /** Fills `target` from an aligned offset, past the page cache. Resolves to the bytes read. */
  readDirect(path: string, offset: number, target: Uint8Array): Promise<number>;
  /** Reads all the files at once as the engine would, and resolves to each one's bytes/s. */
  measureReads(paths: string[], seconds: number): Promise<number[]>;
  /** What that many threads reach when they only read memory, and when they only multiply. */
  measureMachine(
    threads: number,
  ): Promise<{ memoryBytesPerSecond: number; flopsPerSecond: number }>;
}

let addon: Addon | undefined;

/** This file and its bundle in `out/main` both sit two folders below the root. */
export const ADDON_FILE = fileURLToPath(
  new URL('../../build/Release/tributary.node', import.meta.url),
);

export function native(): Addon {
  addon ??= createRequire(import.meta.url)(ADDON_FILE) as Addon;
  return addon;
}
