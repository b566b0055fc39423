import type { CostBasis } from './basis';
import { productSeconds } from './step';

/** The speed-up that drafts must promise. */
export const DRAFT_MARGIN = 1.08;

/** Of the tokens that a step gives a run with that many drafts, its own among them. */
export function keptTokens(rate: number, depth: number): { mean: number; variance: number } {
  let [mean, square] = [0, 0];
  for (let kept = 0; kept <= depth; kept++) {
    mean += rate ** kept;
    square += (2 * kept + 1) * rate ** kept;
  }
  return { mean, variance: square - mean ** 2 };
}

/** `width` sequences of `context` tokens each get a block of `depth` drafts. */
export interface Pass {
  width: number;
  depth: number;
  context: number;
}

/** The drafter's layers, the model's output head, and then the drafts one after another. */
export function passSeconds({ shape, machine }: CostBasis, pass: Pass): number {
  const { drafter } = shape;
  if (!drafter || pass.depth === 0) return 0;
  const seconds = (weights: number, rows: number): number =>
    productSeconds({
      fetch: (weights * drafter.bytesPerWeight) / machine.memoryBytesPerSecond,
      multiply: (2 * rows * weights) / machine.flopsPerSecond,
    });
  const rows = pass.width * pass.depth;
  const attended = rows * Math.min(pass.context, drafter.windowPages * shape.pageTokens);
  return (
    seconds(drafter.layerWeights + shape.headWeights, rows) +
    pass.depth * seconds(drafter.drawWeights, pass.width) +
    (2 * attended * drafter.attentionWorkPerToken) / machine.attentionFlopsPerSecond
  );
}
