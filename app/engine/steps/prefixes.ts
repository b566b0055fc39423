import { isDeepStrictEqual } from 'node:util';
import type { Numerics } from '../../protocol/gpu';
import { commonLength } from '../../base/numbers';
import type { Run } from '../run';

/** Tokens that several requests start with, computed once and held for them to fork. */
export interface Prefix {
  tokens: readonly number[];
  numerics: Numerics;
  sequence: number;
}

/** Few, because each takes as much memory as a running request's state. */
export const MAX_PREFIXES = 4;
/** Sharing makes the other runs wait a step, so it must save at least this much. */
const MIN_SHARED_TOKENS = 8;
const MIN_SAVED_ROWS = 32;

/** Whether a state of the first `length` of `tokens` would leave the run something to compute. */
export function canFork(run: Run, tokens: readonly number[], length = tokens.length): boolean {
  return forkableLength(run, tokens) >= length;
}

export function serves(prefix: Prefix, run: Run): boolean {
  return isDeepStrictEqual(prefix.numerics, run.numerics) && canFork(run, prefix.tokens);
}

/** The length at which `leader`, which has `from` tokens already, spares the others most rows. */
export function bestShare(leader: Run, from: number, others: readonly Run[]): number | null {
  const prompt = leader.tokens.slice(0, leader.promptTokens - 1);
  const lengths = others.map((run) => forkableLength(run, prompt)).sort((a, b) => b - a);
  let best: number | null = null;
  let mostSaved = MIN_SAVED_ROWS - 1;
  for (const [index, length] of lengths.entries()) {
    const saved = (index + 1) * (length - from);
    if (length - from >= MIN_SHARED_TOKENS && saved > mostSaved)
      [best, mostSaved] = [length, saved];
  }
  return best;
}

function forkableLength(run: Run, tokens: readonly number[]): number {
  if (run.request.onPromptLogits) return 0;
  return Math.min(commonLength(run.tokens, tokens), run.tokens.length - 1);
}
