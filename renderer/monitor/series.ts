import type { DrivePoint, MemoryUse, Point, TimeUse } from '../../app/protocol/monitor';
import { driveColor } from '../shared/drive-colors';
import { driveLabels } from '../shared/format';

/** One line or band of a chart. Null leaves a gap. */
export interface Series {
  label: string;
  color: string;
  value: (point: Point) => number | null;
}

export function sum(values: (number | null)[]): number {
  return values.reduce<number>((total, value) => total + (value ?? 0), 0);
}

export function driveSeries(
  drives: DrivePoint[],
  figure: 'bytesPerSecond' | 'latencySeconds',
): Series[] {
  return driveLabels(drives).map((label, index) => ({
    label,
    color: driveColor(index),
    value: (point) =>
      point.drives.find(({ folder }) => folder === drives[index]!.folder)?.[figure] ?? null,
  }));
}

export const decodeSeries: Series = {
  label: 'Decode',
  color: 'var(--accent-9)',
  value: (point) => point.decodeRate,
};

export const promptSeries: Series = {
  label: 'Prompt',
  color: 'var(--violet-9)',
  value: (point) => point.promptRate,
};

export const keptSeries: Series = {
  label: 'Kept',
  color: 'var(--orange-9)',
  value: (point) => point.tokensPerStep,
};

export const hitSeries: Series = {
  label: 'Hits',
  color: 'var(--teal-9)',
  value: (point) => point.hitRate,
};

function memoryBand(use: MemoryUse, label: string, hue: string): Series {
  return { label, color: `var(--${hue}-9)`, value: (point) => point.memory[use] };
}

export const memorySeries = [
  memoryBand('trunk', 'Shared weights', 'indigo'),
  memoryBand('expertCache', 'Expert cache', 'teal'),
  memoryBand('sequences', 'Sequences', 'plum'),
  memoryBand('work', 'Buffers', 'gray'),
];

function timeBand(use: TimeUse, label: string, hue: string): Series {
  return {
    label,
    color: `var(--${hue}-9)`,
    value({ spent }) {
      const total = sum(Object.values(spent));
      return total > 0 ? spent[use] / total : null;
    },
  };
}

export const timeSeries = [
  timeBand('dense', 'Shared weights', 'indigo'),
  timeBand('experts', 'Experts', 'teal'),
  timeBand('attention', 'Attention', 'plum'),
  timeBand('expertWait', 'Waiting for experts', 'amber'),
  timeBand('trunkWait', 'Waiting for trunk', 'tomato'),
  timeBand('other', 'Other', 'gray'),
];
