import type { Counters, WeightBudget } from '../../addon';
import { clamp, sumBy } from '../../base/numbers';
import type { MachineFigures } from '../../protocol/gpu';
import type { CostBasis } from './basis';
import type { Start } from './phases';
import { cachedFraction, independentTokens, type Routing } from './routing';
import { computeCost, productSeconds, type Product, type StepLoad } from './step';

/** One step as it really ran. */
export interface TimedStep {
  load: StepLoad;
  weights: WeightBudget;
  seconds: number;
  before: Counters;
  after: Counters;
}

export type Figure = keyof MachineFigures | keyof Routing | 'draftRate' | `drive ${string}`;

/** What a step says of one figure, and how many seconds of evidence that is. */
export interface Observation {
  figure: Figure;
  value: number;
  weight: number;
}

/** Past this part of a layer's experts, their count no longer tells how the rows overlap. */
const SATURATED = 0.97;

export function startOf({ usefulBytes, memory }: Counters): Start {
  return { cold: usefulBytes === 0, cachedBytes: memory.expertCache };
}

/** Drives are named by their ids, in the order of the counters; null leaves one out. */
export function observeStep(
  basis: CostBasis,
  step: TimedStep,
  driveIds: readonly (string | null)[],
): Observation[] {
  const hits = step.after.expertHits - step.before.expertHits;
  const used = hits + step.after.expertReads - step.before.expertReads;
  const distinct = used / Math.max(1, basis.shape.moeLayers);
  return [
    ...(loadedWeights(step) || troubledGpu(step) ? [] : observeMachine(basis, step, distinct)),
    ...observeOverlap(basis, step, distinct),
    ...observeCache(basis, step, hits / used),
    ...observeDrives(step, driveIds),
  ].filter(({ value, weight }) => value > 0 && Number.isFinite(value) && weight > 0);
}

/**
 * The step that loads the trunk also maps and checks it, so its time says nothing of later ones.
 */
function loadedWeights({ before, after }: TimedStep): boolean {
  return (
    after.memory.trunk > 2 * before.memory.trunk ||
    after.memory.expertCache > 1.05 * before.memory.expertCache
  );
}

/** The step waited for shaders to compile, or had to start again on the CPU. */
function troubledGpu({ before, after }: TimedStep): boolean {
  return (
    after.gpu.compileSeconds > before.gpu.compileSeconds || after.gpu.failure !== before.gpu.failure
  );
}

function observeMachine(basis: CostBasis, step: TimedStep, distinct: number): Observation[] {
  const spent = (part: keyof Counters['seconds']): number =>
    step.after.seconds[part] - step.before.seconds[part];
  // A wrong forecast mostly corrects the rate, fetching or multiplying, that took longer in it.
  const blame = (
    figure: keyof MachineFigures,
    product: Product,
    term: keyof Product,
    seconds: number,
    expected = productSeconds(product),
  ): Observation => ({
    figure,
    value: (basis.machine[figure] * expected) / seconds,
    weight: seconds * (product[term] / expected) ** 4,
  });
  const { dense, experts, recurrence, attention } = computeCost(basis, step.load, distinct);
  // The engine times these two as one.
  const attending = productSeconds(recurrence) + productSeconds(attention);
  const denseSeconds = spent('dense') + spent('other');
  return [
    blame('memoryBytesPerSecond', dense, 'fetch', denseSeconds),
    blame('flopsPerSecond', dense, 'multiply', denseSeconds),
    blame('expertBytesPerSecond', experts, 'fetch', spent('experts')),
    blame('expertFlopsPerSecond', experts, 'multiply', spent('experts')),
    blame('recurrenceFlopsPerSecond', recurrence, 'multiply', spent('attention'), attending),
    blame('attentionFlopsPerSecond', attention, 'multiply', spent('attention'), attending),
  ];
}

function observeOverlap({ shape }: CostBasis, step: TimedStep, distinct: number): Observation[] {
  const { rows } = step.load;
  const total = sumBy(rows, (count) => count);
  const tellsOne = rows.length === 1 || rows.length === total;
  if (total === 1 || !tellsOne || distinct >= SATURATED * shape.experts) return [];
  const value = clamp(Math.log(independentTokens(shape, distinct)) / Math.log(total), 0.1, 1);
  const figure = rows.length === 1 ? 'textExponent' : 'crowdExponent';
  return [{ figure, value, weight: step.seconds }];
}

function observeCache(basis: CostBasis, step: TimedStep, hitRate: number): Observation[] {
  const { expertCacheBytes } = step.weights;
  const fraction = cachedFraction(basis.shape, expertCacheBytes);
  const filled = step.before.memory.expertCache >= 0.9 * expertCacheBytes;
  const oneRow = sumBy(step.load.rows, (count) => count) === 1;
  if (!oneRow || !filled || fraction === 0 || fraction === 1) return [];
  // One token's hits are too few to take alone: none at all would mean an infinite exponent.
  const smoothed = (hitRate + fraction ** basis.routing.cacheExponent) / 2;
  const value = clamp(Math.log(smoothed) / Math.log(fraction), 0.05, 1);
  return [{ figure: 'cacheExponent', value, weight: step.seconds }];
}

function observeDrives(step: TimedStep, driveIds: readonly (string | null)[]): Observation[] {
  return driveIds.flatMap((id, index) => {
    const [before, after] = [step.before.drives[index], step.after.drives[index]];
    if (id === null || !before || !after) return [];
    const weight = after.busySeconds - before.busySeconds;
    return [
      { figure: `drive ${id}`, value: (after.bytesRead - before.bytesRead) / weight, weight },
    ];
  });
}
