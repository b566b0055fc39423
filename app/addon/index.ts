import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { Architecture, DrafterArchitecture } from './architecture';
import type { ModelLayout } from './layout';

export type * from './architecture';
export * from './layout';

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
