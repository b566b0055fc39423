import { native } from '../../addon';

/** For what JavaScript allocates between two steps, and garbage that awaits collection. */
export const HEADROOM_BYTES = 64e6;

/** Without its compressed pages, a process that macOS is squeezing would seem to have room to grow. */
function takenBytes(): number {
  return process.memoryUsage.rss() + native().pagedOutBytes();
}

/** What the process takes while no model is loaded. */
export function processBytes(): number {
  return takenBytes() + HEADROOM_BYTES;
}

/** What the process takes besides a model's engine: the runtime, tokenizers, other services. */
export class ProcessSize {
  /** A lower bound for `measure`, which reads too low while mapped pages are still untouched. */
  private readonly atLoad = takenBytes();
  private highest = 0;

  /** `reserved` is promised to a drafter, which may not have taken it yet. */
  measure(mappedBytes: number, reserved: number): number {
    this.highest = Math.max(this.highest, takenBytes() - mappedBytes);
    return Math.max(this.highest, this.atLoad) + reserved + HEADROOM_BYTES;
  }

  forgetPeak(): void {
    this.highest = 0;
  }
}
