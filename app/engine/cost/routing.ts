import type { ModelShape } from '../../protocol/engine';
import { sumBy } from '../../base/numbers';

/** Exponents that say how far a model's choice of experts is from uniform. 1 is uniform. */
export interface Routing {
  /** n tokens of one text choose as many experts as n ** this independent tokens would. */
  textExponent: number;
  /** The same for tokens of n unrelated texts. */
  crowdExponent: number;
  /** A cache of the fraction f of all experts serves f ** this of one token's experts. */
  cacheExponent: number;
}

/** Fitted to Kimi K3's published counts of distinct experts and cache hits. */
export const defaultRouting: Routing = {
  textExponent: 0.75,
  crowdExponent: 1,
  cacheExponent: 0.28,
};

/** Per layer, for a step whose sequences have these numbers of rows. */
export function distinctExperts(shape: ModelShape, routing: Routing, rows: number[]): number {
  if (shape.moeLayers === 0) return 0;
  const tokens = sumBy(rows, (count) => count ** routing.textExponent);
  const draws = tokens * rows.length ** (routing.crowdExponent - 1);
  return shape.experts * (1 - (1 - shape.chosenExperts / shape.experts) ** draws);
}

/** How many independent tokens would choose that many experts. */
export function independentTokens(shape: ModelShape, distinct: number): number {
  return Math.log(1 - distinct / shape.experts) / Math.log(1 - shape.chosenExperts / shape.experts);
}

export function cachedFraction(shape: ModelShape, cacheBytes: number): number {
  if (shape.moeLayers === 0) return 0;
  return Math.floor(cacheBytes / shape.expertBytes) / (shape.moeLayers * shape.experts);
}

/** The more experts a step wants, the less it matters which of them are cached. */
export function hitRate(
  shape: ModelShape,
  routing: Routing,
  cacheBytes: number,
  distinct: number,
): number {
  const fraction = cachedFraction(shape, cacheBytes);
  if (fraction === 0) return 0;
  const breadth = Math.max(0, distinct - shape.chosenExperts) / shape.experts;
  const exponent = routing.cacheExponent + (1 - routing.cacheExponent) * breadth;
  return Math.min(fraction ** exponent, (fraction * shape.experts) / distinct);
}
