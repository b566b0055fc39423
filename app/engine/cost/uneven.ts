import { range, sum, sumBy } from '../../base/numbers';
import type { Workload } from '../generation';
import type { CostBasis } from './basis';
import { decodeCost, type Cohort } from './phases';
import type { Pace } from './writing';

/**
 * What answers of these lengths take beyond as many of their mean length. Long ones go on alone at
 * the job's end, in steps that cost far more a token. The result is a mean over the guesses.
 */
export function unevenSeconds(
  basis: CostBasis,
  cohort: Cohort,
  { depth, tokensPerStep }: Pace,
  { requests, lengthGuesses }: Workload,
): number {
  if (!lengthGuesses) return 0;
  const stepSeconds = range(cohort.width + 1).map((width) =>
    width === 0 ? 0 : decodeCost(basis, { ...cohort, width }, depth).seconds / tokensPerStep,
  );
  const secondsOf = (lengths: number[]): number =>
    sum(
      placeTotals(lengths, cohort.width).map(
        (tokens, place) => tokens * (stepSeconds[place + 1]! - stepSeconds[place]!),
      ),
    );
  const extra = (guess: number[]): number => {
    // Whole waves are left out before them, so that the last is as full as the job's own.
    const earlierWaves = Math.ceil((requests - guess.length) / cohort.width);
    const lengths = guess.slice(earlierWaves * cohort.width - requests);
    const mean = sum(lengths) / lengths.length;
    return secondsOf(lengths) - secondsOf(lengths.map(() => mean));
  };
  return sumBy(lengthGuesses, extra) / lengthGuesses.length;
}

/** The tokens written in each of `width` places, most first, when a request takes the first free. */
function placeTotals(lengths: number[], width: number): number[] {
  const totals = lengths.slice(0, width);
  for (const length of lengths.slice(width)) totals[totals.indexOf(Math.min(...totals))]! += length;
  return totals.sort((a, b) => b - a);
}
