import type { MemorySplit } from '../../protocol/engine';
import { rowsThatFit, sequenceBytes, workBytes } from '../memory/footprint';
import { maxStepRows, roomForRows, type Demand } from '../memory/plan';
import { clamp } from '../../base/numbers';
import type { CostBasis } from './basis';
import { passSeconds } from './drafts';
import { attendedTokens, planStep, type StepCost, type StepLoad } from './step';

/** Requests of one length that run side by side. */
export interface Cohort {
  width: number;
  promptTokens: number;
  /** Leading prompt tokens that need no computing. */
  reusedTokens: number;
  outputTokens: number;
}

/** What is in memory before the first step. */
export type Start = Pick<StepLoad, 'cold' | 'cachedBytes'>;

export function cohortBytes({ shape }: CostBasis, cohort: Cohort): number {
  const tokens = cohort.promptTokens + cohort.outputTokens;
  const sharedTokens = cohort.width > 1 ? cohort.reusedTokens : 0;
  return cohort.width * sequenceBytes(shape, tokens, sharedTokens);
}

/** All the steps that take the cohort's prompts to their first tokens. */
export function promptCost(basis: CostBasis, cohort: Cohort, start: Start = {}): StepCost {
  const { shape, allowance } = basis;
  const length = Math.max(1, cohort.promptTokens - cohort.reusedTokens);
  const total = cohort.width * length;
  const sequences = cohortBytes(basis, cohort);
  const room = roomForRows(shape, allowance, sequences);
  const fresh = length <= maxStepRows(allowance);
  const fitting = rowsThatFit(shape, room, total, { allLogits: false, fresh });
  const steps = Math.ceil(total / clamp(fitting, 1, maxStepRows(allowance)));

  const rows = total / steps;
  const entries = Math.ceil(rows / length);
  const work = entries * workBytes(shape, { count: rows / entries, withLogits: 1, fresh });
  const load = {
    rows: Array<number>(entries).fill(rows / entries),
    logitRows: entries,
    attendedTokens: (attendedTokens(cohort.reusedTokens, length) * rows) / length,
  };
  const first = planStep(basis, { sequences, work }, { ...load, ...start });
  const later = planStep(basis, { sequences, work }, load);
  return { seconds: first.seconds + (steps - 1) * later.seconds, bottleneck: later.bottleneck };
}

/** The memory of one step halfway through the cohort's answers, with `depth` drafts for each. */
export function decodeDemand(basis: CostBasis, cohort: Cohort, depth: number): Demand {
  const rows = { count: 1 + depth, withLogits: 1 + depth, fresh: false };
  return {
    sequences: cohortBytes(basis, { ...cohort, outputTokens: cohort.outputTokens / 2 }),
    work: cohort.width * workBytes(basis.shape, rows),
  };
}

/** That step, and the drafter's pass before it. */
export function decodeCost(
  basis: CostBasis,
  cohort: Cohort,
  depth = 0,
): StepCost & { split: MemorySplit } {
  const { width, promptTokens, outputTokens } = cohort;
  const context = promptTokens + outputTokens / 2;
  const step = planStep(basis, decodeDemand(basis, cohort, depth), {
    rows: Array<number>(width).fill(1 + depth),
    logitRows: width * (1 + depth),
    attendedTokens: width * (1 + depth) * context,
  });
  return { ...step, seconds: step.seconds + passSeconds(basis, { width, depth, context }) };
}
