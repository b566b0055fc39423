import type { MemorySplit } from '../../protocol/engine';
import { ONE_ROW, rowsThatFit, sequenceBytes, workBytes } from '../memory/footprint';
import { maxStepRows, roomForRows } from '../memory/plan';
import { clamp } from '../../base/numbers';
import type { CostBasis } from './basis';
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

/** One step halfway through the cohort's answers. */
export function decodeCost(basis: CostBasis, cohort: Cohort): StepCost & { split: MemorySplit } {
  const { width, promptTokens, outputTokens } = cohort;
  const demand = {
    sequences: cohortBytes(basis, { ...cohort, outputTokens: outputTokens / 2 }),
    work: width * workBytes(basis.shape, ONE_ROW),
  };
  return planStep(basis, demand, {
    rows: Array<number>(width).fill(1),
    logitRows: width,
    attendedTokens: width * (promptTokens + outputTokens / 2),
  });
}
