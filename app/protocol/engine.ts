import { z } from 'zod';
import { call } from './contract';
import type { Numerics } from './gpu';

/** Why a request is not running yet, or how far it is. */
export type GenerationStatus =
  | { phase: 'queued' }
  | { phase: 'waiting-for-drive'; folder: string }
  | {
      phase: 'prompt';
      /** Prompt tokens that are reused or computed, before the pass that is running. */
      doneTokens: number;
      promptTokens: number;
      /** Layers finished, as a mean over the tokens to compute, which may take several passes. */
      layer: number;
      layers: number;
      /** Of the wait for the whole prompt, from 0 to 1. It never falls. */
      fraction: number;
      secondsLeft: number;
    }
  | { phase: 'decoding' };

export interface GenerationStats extends Numerics {
  promptTokens: number;
  /** Prompt tokens that came from a saved state or from another request's pass. */
  reusedTokens: number;
  computedTokens: number;
  generatedTokens: number;
  draftedTokens: number;
  acceptedDrafts: number;
  /** Kept by each step after the prompt's; missing if there was none. */
  tokensPerStep?: number;
  secondsToFirstToken: number;
  /** After the first token; 0 if there was no second. */
  tokensPerSecond: number;
  seconds: number;
  /** This request's part, by rows, of what its steps read from the drives. */
  bytesRead: number;
}

/** What holds a step up. */
export type Bottleneck =
  | { kind: 'drives' }
  | { kind: 'drive'; folder: string }
  | { kind: 'compute' }
  | { kind: 'memory-bandwidth' };

/** Completes "Limited by". `nameDrive` is given a drive's folder. */
export function describeBottleneck(
  limit: Bottleneck,
  nameDrive = (folder: string): string => folder,
): string {
  if (limit.kind === 'drive') return nameDrive(limit.folder);
  const causes = {
    drives: 'the drives',
    compute: 'the processor',
    'memory-bandwidth': 'memory speed',
  };
  return causes[limit.kind];
}

/** How a memory budget is divided, in bytes. */
export interface MemorySplit {
  budget: number;
  /** The process itself, the tokenizer, and weights that always stay in memory. */
  base: number;
  residentTrunk: number;
  /** Trunk bytes that are read again on every step. They take no memory. */
  streamedTrunk: number;
  readBuffers: number;
  expertCache: number;
  sequences: number;
  work: number;
}

/** One chat's expected speed. */
export interface ChatProjection {
  tokensPerSecond: number;
  decodeBottleneck: Bottleneck;
  secondsToFirstToken: number;
  promptBottleneck: Bottleneck;
  memory: MemorySplit;
  /** False until real steps have been timed on this machine. */
  calibrated: boolean;
}

export interface JobProjection {
  /** Requests that run at once. */
  width: number;
  /** Drafts that each of them should add to a step, and the tokens that it should keep. */
  depth: number;
  tokensPerStep: number;
  seconds: number;
  secondsOneByOne: number;
  /** Requests done by the deadline; all of them if there is none. */
  finishedByDeadline: number;
  bottleneck: Bottleneck;
  memory: MemorySplit;
  calibrated: boolean;
}

export interface PromptEstimate {
  reusedTokens: number;
  secondsToFirstToken: number;
  tokensPerSecond: number;
}

/** Bytes of sequence state on disk. */
export interface StateUsage {
  storedBytes: number;
  capacityBytes: number;
  writtenTodayBytes: number;
  dailyLimitBytes: number;
}

const amount = z.number().nonnegative();

/** Of a model's own drafter. Its matrices count among the trunk's bytes. */
const drafterShape = z.object({
  blockSize: amount,
  /** Multiply-adds for each row of a step, for each row of a block, and for drawing each draft. */
  contextWeights: amount,
  layerWeights: amount,
  drawWeights: amount,
  attentionWorkPerToken: amount,
  bytesPerWeight: amount,
  /** What a step leaves unread of them. */
  idleBytes: amount,
  windowPages: amount,
  windowPageBytes: amount,
  rowBytes: amount,
  sequenceBytes: amount,
});
export type DrafterShape = z.infer<typeof drafterShape>;

/** All that the planner and the cost model know of a model. `modelShape` makes one. */
const modelShape = z.object({
  layers: amount,
  moeLayers: amount,
  experts: amount,
  chosenExperts: amount,
  vocabulary: amount,
  /** Multiply-adds for one row: the layers' trunk, the output head, and one expert. */
  trunkWeights: amount,
  headWeights: amount,
  expertWeights: amount,
  /** Multiply-adds of one row's attention, and how many more for each token before it. */
  attentionWork: amount,
  attentionWorkPerToken: amount,
  /** More of the same, for attention that stops growing after that many tokens. */
  boundedAttention: z.array(z.object({ tokens: amount, workPerToken: amount })).optional(),
  fixedBytes: amount,
  trunkBytes: amount,
  largestPanelBytes: amount,
  expertBytes: amount,
  stateBytes: amount,
  pageTokens: amount,
  pageBytes: amount,
  workBytes: amount,
  rowBytes: amount,
  logitBytes: amount,
  maxLoggedRows: amount,
  loggedRowBytes: amount,
  drafter: drafterShape.optional(),
});
export type ModelShape = z.infer<typeof modelShape>;

const driveSpeed = z.object({
  folder: z.string(),
  bytesPerSecond: z.number().positive(),
  /** The most of each read that this drive can serve, from 0 to 1: what it holds of each blob. */
  share: z.number().min(0).max(1),
});
export type DriveSpeed = z.infer<typeof driveSpeed>;

export const engineCalls = {
  /** Needs no installed model. Fails if the memory budget is too small to run it. */
  'engine.projectChat': call(
    z.object({
      shape: modelShape,
      drives: z.array(driveSpeed).min(1),
      promptTokens: z.int().positive(),
    }),
  ).returns<ChatProjection>(),
  'engine.stateUsage': call(z.void()).returns<StateUsage>(),
};
