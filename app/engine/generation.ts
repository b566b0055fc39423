import type { Continuation } from '../grammar/token-set';
import type { GenerationStats, GenerationStatus, JobProjection } from '../protocol/engine';
import type { Numerics } from '../protocol/gpu';

/** Each draw depends only on the logits, the seed and the tokens before it. */
export interface Sampling {
  /** 0 takes the likeliest token. */
  temperature: number;
  topP: number;
  seed: number;
  /** Keeps this many of the likeliest tokens. It and all below are off when left out. */
  topK?: number;
  /** Keeps the tokens that are at least this share as likely as the best. */
  minP?: number;
  /** Divides the logit of each token in the prompt or the answer, or multiplies a negative one. */
  repetitionPenalty?: number;
  /** Taken from the logit of each token in the answer, once. */
  presencePenalty?: number;
  /** The same, for each time that it stands there. */
  frequencyPenalty?: number;
  /** Added to the logits, by token id. */
  logitBias?: Record<string, number>;
}

/** Overrides the settings. A request for the GPU runs on the CPU if there is none to use. */
export interface Limits extends Partial<Numerics> {
  memoryBytes?: number;
  threads?: number;
  expertCacheBytes?: number;
}

export interface TokenChance {
  id: number;
  logProbability: number;
}

export interface GeneratedToken {
  id: number;
  forced: boolean;
  /** For a sampled token, if the request asked. The sampling settings do not change them. */
  chances?: { logProbability: number; top: TokenChance[] };
}

/** `force` appends those tokens, each passed to `onToken` in turn, before sampling goes on. */
export type TokenVerdict = 'stop' | { force: readonly number[] } | undefined;

/** `scored` takes the next token's logits instead of sampling one, and is then asked again. */
export type Ruling =
  Continuation | { kind: 'free' } | { kind: 'scored'; read(logits: Float32Array): void };

/**
 * Limits what a request writes. `ids` are its new tokens so far. A forced token takes no step of
 * its own: it rides in the next, or in the prompt's. If a call rejects, this request alone fails.
 */
export interface Constraint {
  next(ids: readonly number[]): Promise<Ruling>;
  /** How many of `ids`, which end in drafts, the constraint could allow. */
  follow(ids: readonly number[]): Promise<number>;
}

export interface GenerationRequest {
  /** An installed model's name. */
  model: string;
  /** To continue an answer, add its tokens so far: the rest comes out as in an unbroken run. */
  prompt: readonly number[];
  /** Where in such a prompt the answer began, which the penalties must know. */
  answerStart?: number;
  /** Tokens that the answer is expected to repeat much of. Only a source of drafts. */
  prediction?: number[];
  /** Counts forced tokens too, and is cut to what the context holds. 0 runs only the prompt. */
  maxTokens: number;
  stopTokens: readonly number[];
  sampling: Sampling;
  /** Asked after each token, and after any that `onToken` forces. */
  constraint?: Constraint;
  limits?: Limits;
  /** Takes effect within a layer. The request then resolves with what it has. */
  signal?: AbortSignal;
  /**
   * Reuses the longest saved prefix, and saves states at these prompt lengths and where the request
   * ends. Only a state shorter than a prompt can serve it, so for "regenerate" name
   * `prompt.length - 1`. Without this nothing is reused from disk or saved.
   */
  saveStatesAt?: readonly number[];
  /** Whom those states are kept for, until `releaseStates`. */
  stateHolder?: string;
  /** How many of the likeliest tokens to report with each sampled one; may be 0. */
  topChances?: number;
  /** Not called for a stop token. If it throws, this request alone fails. */
  onToken?: (token: GeneratedToken) => TokenVerdict;
  onStatus?: (status: GenerationStatus) => void;
  /** Gets the logits of every prompt token that no saved state covers, in order, and is awaited. */
  onPromptLogits?: (rows: Float32Array) => void | Promise<void>;
}

export interface Generation {
  /** The new tokens, without the stop token. */
  ids: number[];
  /**
   * `stopped` is `onToken`'s verdict or a complete constraint. `aborted` is the signal, closed
   * background work or a quit.
   */
  finish: 'stop-token' | 'length' | 'stopped' | 'aborted';
  stopToken?: number;
  stats: GenerationStats;
}

/**
 * Rejects with `InvalidInput` if the request itself is at fault. Any other error, such as damage or
 * a drive that is missing at the start, may pass.
 */
export type Generate = (request: GenerationRequest) => Promise<Generation>;

/** What is left of a job. Token counts are means over its requests. */
export interface Workload {
  requests: number;
  promptTokens: number;
  /** The leading prompt tokens that all requests have in common. */
  sharedTokens: number;
  outputTokens: number;
  secondsToDeadline?: number;
  /** The shares of the prompts' and the answers' tokens that are still to be computed. */
  left?: { prompts: number; answers: number };
  /** Guesses at what the last requests have yet to write, each in the order of their starts. */
  lengthGuesses?: number[][];
  /** That of a job that is running, which no forecast changes. */
  width?: number;
}

export interface Job {
  model: string;
  workload: Workload;
  limits?: Limits;
}

export type Holdup = { kind: 'interactive' } | { kind: 'drive'; folder: string };

/**
 * Background work, which stands aside for any other request. Its states are saved every two hours
 * and on `pause`; a later request whose prompt includes its tokens so far finds them.
 */
export interface BackgroundWork {
  /** Keep about twice `projection.width` requests submitted, so that no step runs short. */
  projection: JobProjection;
  /** The most requests that now run at once. */
  readonly width: number;
  generate: Generate;
  /** What it is waiting for, if anything. */
  holdup(): Holdup | null;
  /** Saves the running requests' states, then ends every request as `aborted`. */
  pause(): Promise<void>;
  /** Ends every request as `aborted`, saves nothing, and deletes the job's saved states. */
  close(): Promise<void>;
}
