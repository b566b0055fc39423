import type { Bottleneck, DriveSpeed } from '../../protocol/engine';
import { sumBy } from '../../base/numbers';

export interface ReadRate {
  bytesPerSecond: number;
  bottleneck: Bottleneck;
}

/** Below this part of the summed speeds, one drive is said to hold up the others. */
const BALANCED = 0.85;

/**
 * A read ends when its slowest part does. Drives that hold too little for their speed serve all
 * they hold, and the others divide the rest by speed.
 */
export function readRate(drives: readonly DriveSpeed[]): ReadRate {
  const secondsForAll = (drive: DriveSpeed): number => drive.share / drive.bytesPerSecond;
  const soonestDone = drives.toSorted((a, b) => secondsForAll(a) - secondsForAll(b));
  const slowest = soonestDone.at(-1)!;
  const summed = sumBy(drives, (drive) => drive.bytesPerSecond);
  let speed = summed;
  let part = 1;
  for (const drive of soonestDone.slice(0, -1)) {
    if (secondsForAll(drive) >= part / speed) break;
    part -= drive.share;
    speed -= drive.bytesPerSecond;
  }
  const bytesPerSecond = speed / part;
  const balanced = bytesPerSecond >= BALANCED * summed;
  return {
    bytesPerSecond,
    bottleneck: balanced ? { kind: 'drives' } : { kind: 'drive', folder: slowest.folder },
  };
}
