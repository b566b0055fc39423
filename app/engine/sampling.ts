import { createHash } from 'node:crypto';
import { hasToken, type TokenSet } from '../grammar/token-set';
import type { GeneratedToken, Sampling, TokenChance } from './generation';

/** Tokens this far below the best, after the temperature, weigh less than a draw can resolve. */
const MAX_GAP = 48;
const BUCKETS_PER_UNIT = 64;
const BUCKETS = MAX_GAP * BUCKETS_PER_UNIT + 1;
/** Finite, so that logits which are not still show as a fault. */
const NEVER = -3e38;

/** Chooses the token at `position`. Ties go to the lowest id. */
export function sample(logits: Float32Array, sampling: Sampling, position: number): number {
  const best = likeliest(logits);
  if (sampling.temperature === 0) return best;
  const weighed = weigh(logits, logits[best]!, sampling.temperature);
  if (sampling.minP) keepAbove(weighed, sampling.minP);
  if (sampling.topK) keepLikeliest(weighed, sampling.topK);
  if (sampling.topP < 1) keepNucleus(weighed, sampling.topP);
  return draw(weighed.weights, uniform(sampling.seed, position));
}

/** Logits under which only the allowed tokens can be drawn. */
export function masked(logits: Float32Array, allowed: TokenSet): Float32Array {
  return logits.map((logit, id) => (hasToken(allowed, id) ? logit : NEVER));
}

export function chancesOf(
  logits: Float32Array,
  chosen: number,
  count: number,
): NonNullable<GeneratedToken['chances']> {
  const highest = logits[likeliest(logits)]!;
  let total = 0;
  for (let id = 0; id < logits.length; id++) total += Math.exp(logits[id]! - highest);
  const offset = highest + Math.log(total);
  const top: TokenChance[] = [];
  for (let id = 0; id < logits.length && count > 0; id++) {
    const logProbability = logits[id]! - offset;
    if (top.length === count && logProbability <= top[count - 1]!.logProbability) continue;
    const rank = top.findLastIndex((other) => other.logProbability >= logProbability) + 1;
    top.splice(rank, 0, { id, logProbability });
    if (top.length > count) top.pop();
  }
  return { logProbability: logits[chosen]! - offset, top };
}

export function likeliest(logits: Float32Array): number {
  let best = 0;
  let sum = 0;
  for (let id = 0; id < logits.length; id++) {
    sum += logits[id]!;
    if (logits[id]! > logits[best]!) best = id;
  }
  if (!Number.isFinite(sum)) throw new Error('The model gave logits that are not finite numbers.');
  return best;
}

/** Each token's weight against the best one's, and its place in a histogram of them. */
interface Weighed {
  weights: Float64Array;
  buckets: Uint16Array;
}

let reused: Weighed = { weights: new Float64Array(0), buckets: new Uint16Array(0) };

function weigh(logits: Float32Array, highest: number, temperature: number): Weighed {
  const { length } = logits;
  if (reused.weights.length !== length) {
    reused = { weights: new Float64Array(length), buckets: new Uint16Array(length) };
  }
  const { weights, buckets } = reused;
  for (let id = 0; id < length; id++) {
    const gap = Math.min((highest - logits[id]!) / temperature, MAX_GAP);
    weights[id] = gap < MAX_GAP ? Math.exp(-gap) : 0;
    buckets[id] = gap * BUCKETS_PER_UNIT;
  }
  return reused;
}

function keepAbove({ weights }: Weighed, least: number): void {
  for (let id = 0; id < weights.length; id++) if (weights[id]! < least) weights[id] = 0;
}

function keepLikeliest(weighed: Weighed, count: number): void {
  const counts = new Float64Array(BUCKETS);
  for (const bucket of weighed.buckets) counts[bucket]!++;
  keepUntil(weighed, counts, count, () => 1);
}

function keepNucleus(weighed: Weighed, topP: number): void {
  const { weights, buckets } = weighed;
  const masses = new Float64Array(BUCKETS);
  for (let id = 0; id < weights.length; id++) masses[buckets[id]!]! += weights[id]!;
  keepUntil(weighed, masses, topP * sumOf(masses), (id) => weights[id]!);
}

/**
 * Zeroes all but the fewest likeliest tokens whose sizes add up to `total`. The histogram of sizes
 * shows the bucket in which the cut falls, so only that bucket is sorted.
 */
function keepUntil(
  { weights, buckets }: Weighed,
  histogram: Float64Array,
  total: number,
  sizeOf: (id: number) => number,
): void {
  let wanted = total;
  let cut = 0;
  while (cut < histogram.length - 1 && histogram[cut]! < wanted) wanted -= histogram[cut++]!;

  const borderline: number[] = [];
  for (let id = 0; id < weights.length; id++) {
    if (buckets[id]! > cut) weights[id] = 0;
    else if (buckets[id] === cut && weights[id]! > 0) borderline.push(id);
  }
  borderline.sort((a, b) => weights[b]! - weights[a]!);
  for (const [rank, id] of borderline.entries()) {
    if (wanted <= 0 && rank > 0) weights[id] = 0;
    wanted -= sizeOf(id);
  }
}

function draw(weights: Float64Array, fraction: number): number {
  const target = fraction * sumOf(weights);
  let id = 0;
  for (let passed = weights[0]!; passed <= target; passed += weights[id]!) id++;
  return id;
}

function sumOf(values: Float64Array): number {
  let sum = 0;
  for (let index = 0; index < values.length; index++) sum += values[index]!;
  return sum;
}

/** In [0, 1). Stored seeds must give the same text in every release, so this never changes. */
export function uniform(seed: number, position: number): number {
  return createHash('sha256').update(`${seed}/${position}`).digest().readUIntBE(0, 6) / 2 ** 48;
}
