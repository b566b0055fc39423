/** For what JavaScript allocates between two steps, and garbage that awaits collection. */
export const HEADROOM_BYTES = 64e6;

/** What the process takes while no model is loaded. */
export function processBytes(): number {
  return process.memoryUsage.rss() + HEADROOM_BYTES;
}

/** What the process takes besides a model's engine: the runtime, tokenizers, other services. */
export class ProcessSize {
  /** A lower bound for `measure`, which reads too low while mapped pages are still untouched. */
  private readonly atLoad = process.memoryUsage.rss();
  private highest = 0;

  /** `reserved` is promised to a drafter, which may not have taken it yet. */
  measure(mappedBytes: number, reserved: number): number {
    this.highest = Math.max(this.highest, process.memoryUsage.rss() - mappedBytes);
    return Math.max(this.highest, this.atLoad) + reserved + HEADROOM_BYTES;
  }

  forgetPeak(): void {
    this.highest = 0;
  }
}
