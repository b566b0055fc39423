import { z } from 'zod';
import { call } from './contract';
import { numerics } from './gpu';

const count = z.int().positive();

const benchRequest = z.object({
  model: z.string(),
  decodeTokens: count,
  /** One prompt of each length is timed. */
  promptTokens: z.array(count).max(16),
  limits: numerics.partial().extend({
    memoryBytes: count.optional(),
    threads: count.optional(),
    expertCacheBytes: z.int().nonnegative().optional(),
  }),
  /** Bytes a second for each drive, to stand in for slower ones. */
  driveCaps: z.array(count).optional(),
  guessExperts: z.boolean(),
  cachedReads: z.boolean(),
});
export type BenchRequest = z.infer<typeof benchRequest>;

/** The addon's `GpuCounters` describes these. */
export const GPU_FIGURES = [
  'wholeSteps',
  'splitSteps',
  'refusedSteps',
  'submissions',
  'valueWaits',
  'copiedExpertBytes',
  'uploadSeconds',
  'computeSeconds',
  'downloadSeconds',
  'compileSeconds',
  'waitSeconds',
] as const;

/** One timed stretch of work. */
export interface BenchPhase {
  kind: 'decode' | 'prompt';
  tokens: number;
  seconds: number;
  /** What the cost model expected beforehand. */
  projectedSeconds: number;
  flops: number;
  /** Trunk bytes that went through the kernels. */
  trunkBytes: number;
  bytesRead: number;
  /** Read and then used: all but wrong guesses. */
  usefulBytes: number;
  expertHits: number;
  expertReads: number;
  guesses: number;
  guessesUsed: number;
  /** Seconds by activity. */
  time: Record<'dense' | 'experts' | 'attention' | 'expertWait' | 'trunkWait' | 'other', number>;
  /** The GPU works beside the CPU, so its seconds overlap those. */
  gpu: Record<(typeof GPU_FIGURES)[number], number>;
}

/** How the model's own drafter did on a few questions, with all its drafts checked. */
export interface DraftAcceptance {
  tokensPerStep: number;
  /** By position in a block: the steps that checked so many drafts, and that accepted them all. */
  positions: { checked: number; accepted: number }[];
}

/** Holds no path or name of the user's, so it can be shared as it is. */
export interface BenchReport {
  machine: {
    processor: string;
    system: string;
    instructionSet: string;
    memoryBytes: number;
    threads: number;
    memoryBytesPerSecond: number;
    flopsPerSecond: number;
    /** All read at once, just before and after the phases; or their caps. */
    driveBytesPerSecond: number[];
  };
  model: { type: string; layers: number; experts: number; copies: number };
  settings: Omit<BenchRequest, 'model'>;
  phases: BenchPhase[];
  /** If the model has a drafter. */
  drafts?: DraftAcceptance;
  peakResidentBytes: number;
}

export const benchCalls = {
  /** Reports what it is doing. Refuses while the engine has other work. */
  'bench.run': call(benchRequest).returns<BenchReport, string>(),
};
