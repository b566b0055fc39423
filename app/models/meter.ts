import { setTimeout as sleep } from 'node:timers/promises';
import type { Work } from '../store/work';

/** The rate is averaged over this long, so that a pause for a commit barely moves the time left. */
const RATE_WINDOW_MS = 30_000;
const SAMPLE_MS = 500;
/** A changed cap is noticed within this, and no more than this much unused allowance is kept. */
const PACE_MS = 200;

/** Counts a task's bytes, and holds it to a speed cap. */
export class Meter implements Work {
  totalBytes = 0;
  private position = 0;
  private movedBytes = 0;
  private samples = [{ at: performance.now(), movedBytes: 0 }];
  private sampledCap = 0;
  private owed = { bytes: 0, at: performance.now() };

  /** A cap of 0 is none. */
  constructor(
    readonly signal: AbortSignal,
    private readonly maxBytesPerSecond: () => number,
  ) {}

  /** Never above the total, though a repeated download or a tied embedding is counted twice. */
  get doneBytes(): number {
    return Math.min(this.position, this.totalBytes);
  }

  get bytesPerSecond(): number {
    const now = performance.now();
    const since = this.samples.find(({ at }) => now - at <= RATE_WINDOW_MS);
    return since ? ((this.movedBytes - since.movedBytes) * 1000) / Math.max(1, now - since.at) : 0;
  }

  reach(doneBytes: number, totalBytes: number): void {
    this.position = doneBytes;
    this.totalBytes = totalBytes;
  }

  async advance(bytes: number): Promise<void> {
    this.signal.throwIfAborted();
    this.position += bytes;
    this.movedBytes += bytes;
    this.sample();
    this.waitMs();
    this.owed.bytes += bytes;
    for (let wait = this.waitMs(); wait > 0; wait = this.waitMs()) {
      await sleep(Math.min(wait, PACE_MS), undefined, { signal: this.signal });
    }
  }

  private sample(): void {
    const now = performance.now();
    // The rate and the time left follow a new cap at once, or it would seem to be ignored.
    if (this.maxBytesPerSecond() !== this.sampledCap) this.samples = [];
    else if (now - this.samples.at(-1)!.at < SAMPLE_MS) return;
    this.sampledCap = this.maxBytesPerSecond();
    const recent = this.samples.filter(({ at }) => now - at <= RATE_WINDOW_MS);
    this.samples = [...recent, { at: now, movedBytes: this.movedBytes }];
  }

  /** Pays off what the time since the last call allows, and says how long the rest will take. */
  private waitMs(): number {
    const now = performance.now();
    const perMs = this.maxBytesPerSecond() / 1000;
    const left = Math.max(this.owed.bytes - (now - this.owed.at) * perMs, -PACE_MS * perMs);
    this.owed = { bytes: perMs > 0 ? left : 0, at: now };
    return perMs > 0 ? left / perMs : 0;
  }
}
