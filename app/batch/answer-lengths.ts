import { range, sumBy } from '../base/numbers';
import { fitLengthCurve } from './length-curve';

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
const FEWEST_TO_EXTRAPOLATE = 5;
/** Past the length that fewer answers have reached, a fitted curve is steadier than they are. */
const FEWEST_TO_FOLLOW = 5;
const LONGEST_TRACKED = 2 ** 17;
/** Lengths are a guess while this share of answers may outlast the longest by this many tokens. */
const UNSEEN = { share: 1 / 3, tokens: 16 };
const GUESSES = 12;
/** A job's end is settled by its last few waves. */
const LAST_REQUESTS = 1500;
/** Its multiples fall evenly between whole numbers. */
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/**
 * For each length so far seen, the share of answers that are longer. Short answers end first, so
 * those that are still being written count too (the Kaplan-Meier estimate).
 */
function seenShares(groups: LengthGroup[], fewest: number): number[] {
  const shares = [1];
  let reaching = sumBy(groups, ({ count }) => count);
  for (const { tokens, fate, count } of groups) {
    if (reaching < fewest) break;
    while (shares.length <= tokens) shares.push(shares.at(-1)!);
    if (fate === 'ended') shares[tokens]! *= 1 - count / reaching;
    reaching -= count;
  }
  return shares;
}

function extrapolate(shares: number[], groups: LengthGroup[]): (length: number) => number {
  const last = shares.length - 1;
  const curve = fitLengthCurve(
    groups.map((group) => ({ ...group, ended: group.fate === 'ended' })),
  );
  const atLast = curve(last);
  return (length) => (shares[last]! * curve(length)) / atLast;
}

/** The share of answers that are longer than a length. */
function sharesOf(groups: LengthGroup[]): (length: number) => number {
  const ended = sumBy(groups, ({ fate, count }) => (fate === 'ended' ? count : 0));
  const rank = ({ tokens, fate }: LengthGroup): number => 2 * tokens + Number(fate !== 'ended');
  const fits = ended >= FEWEST_TO_EXTRAPOLATE;
  const shares = seenShares(
    groups.toSorted((a, b) => rank(a) - rank(b)),
    fits ? FEWEST_TO_FOLLOW : 0,
  );
  const further = fits ? extrapolate(shares, groups) : (): number => shares.at(-1)!;
  return (length) => shares[length] ?? further(length);
}

/** The tokens that the open requests are expected to write from now on. */
export function tokensToCome(groups: LengthGroup[]): number {
  const open = groups.filter(({ fate }) => fate === 'open');
  const share = sharesOf(groups);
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

/** Whether many answers may be far longer than any has yet become. */
export function areLengthsUnknown(groups: LengthGroup[]): boolean {
  const reached = groups.reduce((most, { tokens }) => Math.max(most, tokens), 0);
  const hasRoom = ({ fate, limit }: LengthGroup): boolean =>
    fate === 'open' && limit > reached + UNSEEN.tokens;
  return groups.some(hasRoom) && sharesOf(groups)(reached) > UNSEEN.share;
}

/** Several guesses at what each of the last open requests will write, the furthest along first. */
export function guessLengths(groups: LengthGroup[]): number[][] {
  const share = sharesOf(groups);
  const last = groups
    .filter(({ fate }) => fate === 'open')
    .sort((a, b) => b.tokens - a.tokens)
    .flatMap((group) => Array<LengthGroup>(Math.min(group.count, LAST_REQUESTS)).fill(group))
    .slice(-LAST_REQUESTS);
  const toCome = ({ tokens, limit }: LengthGroup, fraction: number): number => {
    const outlasting = fraction * share(tokens);
    let [low, high] = [tokens, limit];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (share(middle) > outlasting) low = middle + 1;
      else high = middle;
    }
    return low - tokens;
  };
  return range(GUESSES).map((guess) =>
    last.map((group, at) => toCome(group, (at * GOLDEN_RATIO + (guess + 0.5) / GUESSES) % 1)),
  );
}
