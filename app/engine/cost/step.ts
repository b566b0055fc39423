import type { Bottleneck } from '../../protocol/engine';
import { planMemory, type Demand, type MemoryPlan } from '../memory/plan';
import type { WeightBudget } from '../../addon';
import { sumBy } from '../../base/numbers';
import type { CostBasis } from './basis';
import { readRate } from './drives';
import { distinctExperts, hitRate } from './routing';

export interface StepLoad {
  /** Of each sequence. */
  rows: number[];
  logitRows: number;
  /** Summed over the rows: how many tokens come before each. */
  attendedTokens: number;
  /** Nothing is in memory yet, as on the first step after a load. */
  cold?: boolean;
  /** What the expert cache holds, if it may not be full yet. */
  cachedBytes?: number;
}

export interface StepCost {
  seconds: number;
  bottleneck: Bottleneck;
}

/** Seconds to fetch a product's weights from memory, and to multiply by them. */
export interface Product {
  fetch: number;
  multiply: number;
}

export interface ComputeCost {
  dense: Product;
  experts: Product;
  recurrence: Product;
  attention: Product;
}

/** Of a drive's measured speed, what is left after stripes that end unevenly. */
const READ_EFFICIENCY = 0.96;
/** Of the experts read before their router runs, how many it then chooses. */
const GUESS_PRECISION = 0.6;
/** A GPU's driver takes hold of each of the cache's buffers when it first meets it. */
const FIRST_USE_BYTES_PER_SECOND = 9e9;
/** A step reads each sequence's state, and its commit reads and writes it. */
const STATE_PASSES = 3;

/**
 * Fetching and multiplying overlap, so a product takes about the longer of the two. Measured
 * kernels take more where the two are close, and the hypotenuse fits that.
 */
export function productSeconds({ fetch, multiply }: Product): number {
  return Math.hypot(fetch, multiply);
}

export function attendedTokens(before: number, rows: number): number {
  return rows * (before + rows / 2);
}

/** `distinct` is the number of experts that each layer uses. */
export function computeCost(basis: CostBasis, load: StepLoad, distinct: number): ComputeCost {
  const { shape, machine } = basis;
  const rows = sumBy(load.rows, (count) => count);
  const { drafter } = shape;
  const rowWeights = shape.trunkWeights + (drafter?.contextWeights ?? 0);
  const denseWork = rows * rowWeights + load.logitRows * shape.headWeights;
  const expertWork = rows * shape.moeLayers * shape.chosenExperts * shape.expertWeights;
  const attentionWork =
    load.attendedTokens * shape.attentionWorkPerToken +
    sumBy(
      shape.boundedAttention ?? [],
      ({ tokens, workPerToken }) => Math.min(load.attendedTokens, rows * tokens) * workPerToken,
    );
  // A sequence's rows share one pass over its cache, of which sparse attention reads little.
  const contextTokens = shape.boundedAttention
    ? 0
    : (load.attendedTokens * load.rows.length) / rows;
  return {
    dense: {
      fetch: (shape.trunkBytes - (drafter?.idleBytes ?? 0)) / machine.memoryBytesPerSecond,
      multiply: (2 * denseWork) / machine.flopsPerSecond,
    },
    experts: {
      fetch: (distinct * shape.moeLayers * shape.expertBytes) / machine.expertBytesPerSecond,
      multiply: (2 * expertWork) / machine.expertFlopsPerSecond,
    },
    recurrence: {
      fetch: (load.rows.length * STATE_PASSES * shape.stateBytes) / machine.memoryBytesPerSecond,
      multiply: (2 * rows * shape.attentionWork) / machine.recurrenceFlopsPerSecond,
    },
    attention: {
      fetch: (contextTokens * shape.pageBytes) / shape.pageTokens / machine.memoryBytesPerSecond,
      multiply: (2 * attentionWork) / machine.attentionFlopsPerSecond,
    },
  };
}

/**
 * Experts are computed while others arrive. During the rest of a layer the drives can only read
 * ahead: the streamed trunk, and as many guessed experts as the buffer holds.
 */
export function stepCost(basis: CostBasis, weights: WeightBudget, load: StepLoad): StepCost {
  const { shape, routing } = basis;
  const distinct = distinctExperts(shape, routing, load.rows);
  const compute = computeCost(basis, load, distinct);
  const serial = serialSeconds(compute);

  const drives = readRate(basis.drives);
  const rate = drives.bytesPerSecond * READ_EFFICIENCY;
  const cached = load.cold ? 0 : Math.min(weights.expertCacheBytes, load.cachedBytes ?? Infinity);
  const misses = distinct * (1 - hitRate(shape, routing, cached, distinct));
  const expertBytes = shape.moeLayers * misses * shape.expertBytes;
  const newBytes = basis.allowance.gpu
    ? Math.min(expertBytes, weights.expertCacheBytes - cached)
    : 0;
  const experts = productSeconds(compute.experts) + newBytes / FIRST_USE_BYTES_PER_SECOND;
  const expertReads = expertBytes / rate;
  const trunkReads = (shape.trunkBytes - (load.cold ? 0 : weights.residentTrunkBytes)) / rate;
  const bufferReads = (shape.moeLayers * weights.expertBufferBytes) / rate;
  const precision = Math.max(GUESS_PRECISION, distinct / Math.max(1, shape.experts));
  const guessed = precision * Math.min(expertReads, bufferReads, Math.max(0, serial - trunkReads));

  const seconds = Math.max(serial, trunkReads) + Math.max(experts, expertReads - guessed);
  const readsLead = trunkReads + expertReads > serial + experts;
  return { seconds, bottleneck: readsLead ? drives.bottleneck : computeBottleneck(compute) };
}

/** Divides the memory for one step, and says what the step then costs. */
export function planStep(basis: CostBasis, demand: Demand, load: StepLoad): MemoryPlan & StepCost {
  const { shape, routing } = basis;
  const distinct = distinctExperts(shape, routing, load.rows);
  const compute = computeCost(basis, load, distinct);
  const serial = serialSeconds(compute);
  const { streamedTrunk } = planMemory(shape, basis.allowance, demand).split;
  const { bytesPerSecond } = readRate(basis.drives);
  const perLayer = (bytes: number): number => bytes / (shape.moeLayers * shape.expertBytes);
  const useful = Math.min(
    perLayer(serial * bytesPerSecond - streamedTrunk),
    // What can arrive while the experts are computed gains nothing by coming early.
    distinct - perLayer(productSeconds(compute.experts) * bytesPerSecond),
  );
  // In whole tokens' worth, so that the plan does not change with every new timing.
  const readAhead = Math.round(useful / shape.chosenExperts) * shape.chosenExperts;
  const plan = planMemory(shape, basis.allowance, { ...demand, readAhead });
  return { ...plan, ...stepCost(basis, plan.weights, load) };
}

/** All but the experts, which are computed while others are read. */
function serialSeconds({ dense, recurrence, attention }: ComputeCost): number {
  return sumBy([dense, recurrence, attention], productSeconds);
}

function computeBottleneck({ dense, experts, recurrence, attention }: ComputeCost): Bottleneck {
  const arithmetic =
    dense.multiply + productSeconds(experts) + recurrence.multiply + attention.multiply;
  return { kind: dense.fetch + recurrence.fetch > arithmetic ? 'memory-bandwidth' : 'compute' };
}
