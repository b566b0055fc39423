import type { MemorySplit } from '../../protocol/engine';
import type { CostBasis } from './basis';
import { DRAFT_MARGIN, keptTokens } from './drafts';
import { decodeCost, decodeDemand, type Cohort } from './phases';
import { roomForRows } from '../memory/plan';
import type { StepCost } from './step';

/** How a cohort writes fastest. */
export interface Pace {
  /** Drafts after each run's own row. */
  depth: number;
  tokensPerStep: number;
  step: StepCost & { split: MemorySplit };
}

export function bestPace(basis: CostBasis, cohort: Cohort): Pace {
  const { shape, allowance, draftRate } = basis;
  const paceAt = (depth: number): Pace => ({
    depth,
    tokensPerStep: keptTokens(draftRate, depth).mean,
    step: decodeCost(basis, cohort, depth),
  });
  const speedOf = ({ tokensPerStep, step }: Pace): number => tokensPerStep / step.seconds;
  let best = paceAt(0);
  let speed = speedOf(best) * DRAFT_MARGIN;
  const deepest = Math.min(shape.drafter?.blockSize ?? 0, cohort.outputTokens - 2);
  for (let depth = 1; depth <= deepest; depth++) {
    const { sequences, work } = decodeDemand(basis, cohort, depth);
    if (work > roomForRows(shape, allowance, sequences)) break;
    const pace = paceAt(depth);
    if (speedOf(pace) > speed) [best, speed] = [pace, speedOf(pace)];
  }
  return best;
}

/** From the cohort's first tokens to its last, as a mean over its requests. */
export function writingSeconds(basis: CostBasis, cohort: Cohort, pace: Pace): number {
  return stepsToWrite(basis, cohort, pace).mean * pace.step.seconds;
}

/**
 * With drafts, some requests take more steps than others. New ones fill their steps until the job's
 * end, when the slowest go on ever fewer. This is the time that they add.
 */
export function stragglerSeconds(basis: CostBasis, cohort: Cohort, pace: Pace): number {
  const { deviation } = stepsToWrite(basis, cohort, pace);
  // Pólya's approximation: how many deviations above the mean leave this share of a normal.
  const lateness = (share: number): number =>
    Math.sqrt((-Math.PI / 2) * Math.log(4 * share * (1 - share)));
  let seconds = 0;
  for (let left = cohort.width / 2; left >= 1 && deviation > 0; left /= 2) {
    const steps = deviation * (lateness(left / cohort.width / 2) - lateness(left / cohort.width));
    const stragglers = { ...cohort, width: Math.ceil(0.75 * left) };
    seconds += steps * decodeCost(basis, stragglers, pace.depth).seconds;
  }
  return seconds;
}

/** By renewal theory. The mean includes what the last step writes past the answer's end. */
function stepsToWrite(
  { draftRate }: CostBasis,
  { outputTokens }: Cohort,
  { depth }: Pace,
): { mean: number; deviation: number } {
  const tokens = outputTokens - 1;
  if (tokens <= 0) return { mean: 0, deviation: 0 };
  const { mean, variance } = keptTokens(draftRate, depth);
  return {
    mean: tokens / mean + (variance + mean ** 2 - mean) / (2 * mean ** 2),
    deviation: Math.sqrt((tokens * variance) / mean ** 3),
  };
}
