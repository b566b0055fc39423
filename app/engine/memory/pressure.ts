import type { MemoryPressure } from '../../protocol/system';

const SHARES: Record<MemoryPressure, number> = { normal: 1, warning: 0.85, critical: 0.5 };
/** The budget stays low this long after the pressure ends, since growing at once would renew it. */
const RELIEF_MS = 10 * 60_000;

/** The part of its budget that the engine uses while the system is short of memory. */
export class Pressure {
  private lowest = 1;
  private until = 0;

  report(level: MemoryPressure): void {
    this.lowest = Math.min(this.share(), SHARES[level]);
    this.until = level === 'normal' ? Date.now() + RELIEF_MS : Infinity;
  }

  share(): number {
    return Date.now() < this.until ? this.lowest : 1;
  }
}
