import { range, sumBy } from '../base/numbers';

/** `count` answers that have `ended` at this length, or are known only to have reached it. */
export interface Sighting {
  tokens: number;
  ended: boolean;
  count: number;
}

/** A Burr curve. The more alike the lengths, the steeper. */
interface Curve {
  steepness: number;
  logScale: number;
}

/** How fast long answers thin out. Early on a job shows nothing of that, so it is not fitted. */
const TAIL = 1.55;
/** A few answers move it little from the usual. */
const STEEPNESS = { usual: 2.3, logDeviation: 0.2 };
const STEEPNESSES = range(16).map((step) => Math.exp(step / 10));
/** A bracket of the scale's logarithm, and the halvings that narrow it to half a percent. */
const SCALES = { low: -3, high: 17, halvings: 12 };

function oddsAt(tokens: number, { steepness, logScale }: Curve): number {
  return Math.exp(steepness * (Math.log(tokens) - logScale));
}

function weightOf({ ended, count }: Sighting): number {
  return count * (TAIL + Number(ended));
}

/** The likeliest scale is the one that expects as many ends as were seen. */
function fitScale(sightings: Sighting[], steepness: number): Curve {
  const ends = sumBy(sightings, ({ ended, count }) => (ended ? count : 0));
  let { low, high } = SCALES;
  for (let halving = 0; halving < SCALES.halvings; halving++) {
    const curve = { steepness, logScale: (low + high) / 2 };
    const expected = sumBy(
      sightings,
      (seen) => weightOf(seen) / (1 + 1 / oddsAt(seen.tokens, curve)),
    );
    if (expected > ends) low = curve.logScale;
    else high = curve.logScale;
  }
  return { steepness, logScale: (low + high) / 2 };
}

function logPosterior(sightings: Sighting[], curve: Curve): number {
  const { steepness } = curve;
  const logLikelihood = sumBy(sightings, (seen) => {
    const odds = oddsAt(seen.tokens, curve);
    const ending = seen.ended ? seen.count * Math.log(steepness * odds) : 0;
    return ending - weightOf(seen) * Math.log1p(odds);
  });
  const surprise = Math.log(steepness / STEEPNESS.usual) / STEEPNESS.logDeviation;
  return logLikelihood - surprise ** 2 / 2;
}

/** The share of answers that are longer than a length, by the curve that fits best. */
export function fitLengthCurve(sightings: Sighting[]): (length: number) => number {
  const begun = sightings.filter(({ tokens }) => tokens > 0);
  const curves = STEEPNESSES.map((steepness) => fitScale(begun, steepness));
  const scores = curves.map((curve) => logPosterior(begun, curve));
  const best = curves[scores.indexOf(Math.max(...scores))]!;
  return (length) => (1 + oddsAt(length, best)) ** -TAIL;
}
