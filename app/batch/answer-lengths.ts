import { sumBy } from '../base/numbers';

/** Requests that are alike in how far they have come. */
export interface LengthGroup {
  /** Written so far, or in all. */
  tokens: number;
  limit: number;
  /** `ended` by the model's choice, `cut` at the limit, or still `open`. */
  fate: 'ended' | 'cut' | 'open';
  count: number;
}

/** Fewer ended answers say too little of the longer ones, which are taken to reach their limits. */
const FEWEST_TO_EXTRAPOLATE = 10;
const LONGEST_TRACKED = 2 ** 17;

/**
 * For each length so far seen, the share of answers that are longer. Short answers end first, so
 * those that are still being written count too (the Kaplan-Meier estimate).
 */
function seenShares(groups: LengthGroup[]): number[] {
  const shares = [1];
  let reaching = sumBy(groups, ({ count }) => count);
  for (const { tokens, fate, count } of groups) {
    while (shares.length <= tokens) shares.push(shares.at(-1)!);
    if (fate === 'ended') shares[tokens]! *= 1 - count / reaching;
    reaching -= count;
  }
  return shares;
}

/** Continues the shares along the Weibull curve that goes through an early one and the last. */
function extrapolate(shares: number[], ended: number): (length: number) => number {
  const last = shares.length - 1;
  const beyond = shares[last]!;
  if (beyond === 0 || ended < FEWEST_TO_EXTRAPOLATE) return () => beyond;
  const early = shares.findIndex((share) => 1 - share >= (1 - beyond) / 4);
  if (early === last) return () => beyond;
  const slope = Math.log(Math.log(beyond) / Math.log(shares[early]!)) / Math.log(last / early);
  return (length) => beyond ** ((length / last) ** slope);
}

/** The tokens that the open requests are expected to write from now on. */
export function tokensToCome(groups: LengthGroup[]): number {
  const open = groups.filter(({ fate }) => fate === 'open');
  const ended = sumBy(groups, ({ fate, count }) => (fate === 'ended' ? count : 0));
  const rank = ({ tokens, fate }: LengthGroup): number => 2 * tokens + Number(fate !== 'ended');
  const shares = seenShares(groups.toSorted((a, b) => rank(a) - rank(b)));
  const further = extrapolate(shares, ended);
  const share = (length: number): number => shares[length] ?? further(length);

  const longest = open.reduce((most, { limit }) => Math.max(most, limit), 0);
  const sums = [0];
  for (let length = 0; length < Math.min(longest, LONGEST_TRACKED); length++) {
    sums.push(sums[length]! + share(length));
  }
  const sumTo = (length: number): number =>
    sums[length] ?? sums.at(-1)! + (length - LONGEST_TRACKED) * share(length);
  return sumBy(open, ({ tokens, limit, count }) =>
    tokens < limit ? (count * (sumTo(limit) - sumTo(tokens))) / share(tokens) : 0,
  );
}
