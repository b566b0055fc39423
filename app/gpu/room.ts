import type { GpuOptions } from '../addon';
import { clamp } from '../base/numbers';
import type { ModelShape } from '../protocol/engine';
import type { ReadyGpu } from '../protocol/gpu';

/** Half is scratch, of which Metal's attention takes 200 MB and 2.3 kB a token for Kimi K3. */
const MAX_BUFFER_BYTES = 2 ** 31;
const MIN_BUFFER_BYTES = 2 ** 20;
const BUDGET_SHARE = 1 / 32;
const WORKING_SET_SHARE = 1 / 4;
/** An expert must fit one of the buffers' eight parts. */
const BUFFERS_PER_EXPERT = 9;
/** Of a card's memory: what the display and other programs leave us, and the most for the trunk. */
const CARD_SHARE = 0.9;
const KEPT_TRUNK_SHARE = 0.5;
const KEPT_BYTES_PER_WEIGHT = 2;

/** What a model may take of a GPU's memory. */
export interface GpuRoom extends Required<Pick<GpuOptions, 'bufferBytes' | 'keptTrunkBytes'>> {
  keepsWholeTrunk: boolean;
  /** For the whole process, since macOS slows down when more than its working set is wired. */
  budgetLimit: number;
  /** For sequences and rows together, and for one step's rows. */
  sequencesAndWorkBytes: number;
  workBytes: number;
}

export function roomOn(
  gpu: ReadyGpu,
  shape: ModelShape,
  budget: number,
  keepsTrunk = true,
): GpuRoom {
  const { workingSetBytes, measured } = gpu;
  const share = Math.min(budget * BUDGET_SHARE, workingSetBytes * WORKING_SET_SHARE);
  const least = Math.max(MIN_BUFFER_BYTES, BUFFERS_PER_EXPERT * shape.expertBytes);
  const bufferBytes = Math.floor(clamp(share, least, MAX_BUFFER_BYTES));
  const isCard = measured?.sharesMemory === false;
  const trunkBytes = (shape.trunkWeights + shape.headWeights) * KEPT_BYTES_PER_WEIGHT;
  const keptTrunkBytes = isCard && keepsTrunk ? Math.floor(workingSetBytes * KEPT_TRUNK_SHARE) : 0;
  const taken = bufferBytes + Math.min(trunkBytes, keptTrunkBytes);
  return {
    bufferBytes,
    keptTrunkBytes,
    keepsWholeTrunk: trunkBytes <= keptTrunkBytes,
    budgetLimit: measured?.sharesMemory ? workingSetBytes : Infinity,
    sequencesAndWorkBytes: isCard ? workingSetBytes * CARD_SHARE - taken : Infinity,
    // The other half is for each sequence's first row, which is set aside apart from the rest.
    workBytes: (measured?.largestBufferBytes ?? Infinity) / 2,
  };
}
