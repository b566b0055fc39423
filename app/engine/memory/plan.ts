import prettyBytes from 'pretty-bytes';
import type { MemorySplit, ModelShape } from '../../protocol/engine';
import { InvalidInput } from '../../text/validation';
import type { WeightBudget } from '../../addon';
import { clamp } from '../../base/numbers';
import type { GpuRoom } from '../../gpu/room';
import { ONE_ROW, sequenceBytes, workBytes } from './footprint';

export interface Allowance {
  /** The most that the process may take. */
  budget: number;
  /** What the process takes apart from this model. */
  base: number;
  expertCacheLimit: number;
  /** The most that the system lets the weights wire. */
  weightLimit?: number;
  /** If steps go to the GPU. */
  gpu?: Pick<GpuRoom, 'sequencesAndWorkBytes' | 'workBytes'>;
}

/** What the work at hand takes. The weights get the rest. */
export interface Demand {
  sequences: number;
  work: number;
  /** Experts that the drives could read while the rest of a layer is computed. */
  readAhead?: number;
}

export interface MemoryPlan {
  weights: WeightBudget;
  split: MemorySplit;
}

/** More rows gain nothing, as compute then far outlasts the reads, and a Stop would lose more. */
const MAX_STEP_ROWS = { cpu: 2048, gpu: 16_384 };
/** Rows take at most this part of the memory that sequences leave; read buffers need the rest. */
const WORK_SHARE = 1 / 2;
/** The weights' share moves in steps of this part of the budget, so most steps leave it alone. */
const GRANULE = 1 / 512;
const MAX_EXPERT_BUFFER_SHARE = 1 / 2;
const TRUNK_BUFFER_SHARE = 1 / 12;
/** The process's own size differs a little from run to run, and a named budget must still do. */
const RESTART_SLACK_BYTES = 16e6;

/** What sequences and rows may take, with the weights squeezed to one panel and one expert. */
export function spareBytes(shape: ModelShape, { budget, base, gpu }: Allowance): number {
  const buffers = shape.largestPanelBytes + shape.expertBytes;
  const spare = budget - base - shape.fixedBytes - shape.workBytes - buffers;
  return Math.min(spare, gpu?.sequencesAndWorkBytes ?? Infinity);
}

export function maxStepRows({ gpu }: Allowance): number {
  return MAX_STEP_ROWS[gpu ? 'gpu' : 'cpu'];
}

/** What a step's rows may take, when `taken` of the spare bytes is spoken for. */
export function roomForRows(shape: ModelShape, allowance: Allowance, taken: number): number {
  const left = spareBytes(shape, allowance) - taken;
  return clamp(left * WORK_SHARE, 0, allowance.gpu?.workBytes ?? Infinity);
}

/**
 * A resident byte of trunk saves a read on every step and a cached expert only on some, so the
 * trunk comes first, after the buffers that keep the drives busy.
 */
export function planMemory(shape: ModelShape, allowance: Allowance, demand: Demand): MemoryPlan {
  const { budget } = allowance;
  const base = allowance.base + shape.fixedBytes;
  const work = shape.workBytes + demand.work;
  const granule = Math.ceil(budget * GRANULE);
  const left = Math.min(budget - base - demand.sequences - work, allowance.weightLimit ?? Infinity);
  const available = Math.floor(left / granule) * granule;

  const expertBufferBytes = expertBuffer(shape, available, demand.readAhead ?? 0);
  const forTrunk = available - expertBufferBytes;
  const streams = forTrunk < shape.trunkBytes;
  const trunkBufferBytes = streams ? trunkBuffer(shape, forTrunk) : 0;
  const residentTrunkBytes = clamp(forTrunk - trunkBufferBytes, 0, shape.trunkBytes);
  const allExperts = shape.moeLayers * shape.experts * shape.expertBytes;
  const cacheLimit = Math.min(allowance.expertCacheLimit, allExperts);
  const expertCacheBytes = clamp(forTrunk - shape.trunkBytes, 0, cacheLimit);
  return {
    weights: { residentTrunkBytes, trunkBufferBytes, expertCacheBytes, expertBufferBytes },
    split: {
      budget,
      base,
      residentTrunk: residentTrunkBytes,
      streamedTrunk: shape.trunkBytes - residentTrunkBytes,
      readBuffers: trunkBufferBytes + expertBufferBytes,
      expertCache: expertCacheBytes,
      sequences: demand.sequences,
      work,
    },
  };
}

/**
 * One token's experts, and twice that if the trunk fits beside them. Read-ahead may take more, as
 * a buffer that it fills saves a read's time in every layer.
 */
function expertBuffer(shape: ModelShape, available: number, readAhead: number): number {
  if (shape.expertBytes === 0) return 0;
  const room = Math.min(available * MAX_EXPERT_BUFFER_SHARE, available - shape.largestPanelBytes);
  const most = Math.floor(room / shape.expertBytes);
  const besideTrunk = Math.floor((available - shape.trunkBytes) / shape.expertBytes);
  const wanted = clamp(besideTrunk, shape.chosenExperts, 2 * shape.chosenExperts);
  return clamp(Math.max(wanted, readAhead), 1, most) * shape.expertBytes;
}

function trunkBuffer(shape: ModelShape, available: number): number {
  const twoLayers = (2 * shape.trunkBytes) / shape.layers;
  const wanted = Math.max(4 * shape.largestPanelBytes, available * TRUNK_BUFFER_SHARE);
  return Math.floor(clamp(wanted, shape.largestPanelBytes, Math.min(twoLayers, available)));
}

/** No request of any length would fit. */
export class BudgetTooSmall extends Error {}

/** `needed` is what the request wants of the spare bytes. */
export function budgetTooSmall(shape: ModelShape, allowance: Allowance, needed: number): Error {
  const spare = spareBytes(shape, allowance);
  const least = allowance.budget - spare + needed + RESTART_SLACK_BYTES;
  const given = prettyBytes(allowance.budget);
  const message = `A memory budget of ${given} is too small: this needs at least ${roundedUp(least)}.`;
  // The request is at fault only if a shorter one would fit.
  const shortest = sequenceBytes(shape, 1) + workBytes(shape, ONE_ROW);
  return spare < shortest ? new BudgetTooSmall(message) : new InvalidInput(message);
}

function roundedUp(bytes: number): string {
  const unit = 10 ** (Math.floor(Math.log10(bytes)) - 2);
  return prettyBytes(Math.ceil(bytes / unit) * unit);
}
