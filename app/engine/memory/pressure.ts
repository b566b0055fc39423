import type { MemoryPressure } from '../../protocol/system';
import type { Allowance } from './plan';

const SHARES: Record<MemoryPressure, number> = { normal: 1, warning: 0.85, critical: 0.5 };
/** The budget stays low this long after the pressure ends, since growing at once would renew it. */
const RELIEF_MS = 10 * 60_000;

/** A system that wires less than this part of the budget is no guide to what the weights may take. */
const LEAST_WIRED_SHARE = 1 / 2;

/** What the engine gives up of its budget while the system is short of memory. */
export class Pressure {
  private lowest = 1;
  private until = 0;
  private wired = { bytes: 0, until: 0 };

  report(level: MemoryPressure): void {
    this.lowest = Math.min(this.share(), SHARES[level]);
    this.until = level === 'normal' ? Date.now() + RELIEF_MS : Infinity;
  }

  /** The system would wire no more than this. */
  reportWiringRefused(wiredBytes: number): void {
    this.wired = { bytes: wiredBytes, until: Date.now() + RELIEF_MS };
  }

  shrink(granted: Allowance): Allowance {
    const budget = granted.budget * this.share();
    const wired = Date.now() < this.wired.until ? this.wired.bytes : Infinity;
    return { ...granted, budget, weightLimit: Math.max(wired, budget * LEAST_WIRED_SHARE) };
  }

  share(): number {
    return Date.now() < this.until ? this.lowest : 1;
  }
}
