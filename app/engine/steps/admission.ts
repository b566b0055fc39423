import type { CostBasis } from '../cost/basis';
import { decodeCost, promptCost } from '../cost/phases';
import { ONE_ROW, sequenceBytes, workBytes } from '../memory/footprint';
import { budgetTooSmall, spareBytes, type Allowance } from '../memory/plan';
import { HEADROOM_BYTES } from '../memory/process-size';
import { sumBy } from '../../base/numbers';
import type { Run } from '../run';
import { bestShare, canFork, MAX_PREFIXES } from './prefixes';
import type { Sequences } from './sequences';
import type { Round } from './round';

/** A request joins only if it could grow by this much, so that few are parked soon after. */
const GROWTH_TOKENS = 256;
/** Waiting requests keep their states in memory if that slows the running ones less than this. */
const TOLERATED_SLOWDOWN = 1.04;

export interface Memory {
  /** With the budget that the system can spare now. */
  basis: CostBasis;
  /** The user's budget, which alone can refuse a request. */
  granted: Allowance;
  /** Shrinks the weights to leave this much for sequences. */
  makeRoom: (bytes: number) => Promise<void>;
}

/** Decides which of a round's requests are in memory for its step. */
export class Admission {
  private readonly spare: number;

  constructor(
    private readonly sequences: Sequences,
    private readonly round: Round,
    private readonly memory: Memory,
  ) {
    this.spare = spareBytes(memory.basis.shape, memory.basis.allowance);
  }

  async admit(): Promise<Run[]> {
    await this.parkOthers();
    await this.parkOverflow();
    await this.openWaiting();
    // What a constraint forces at the start rides with the prompt.
    for (const run of this.running()) await run.applyConstraint();
    return this.running();
  }

  private running(): Run[] {
    return this.round.runs.filter((run) => run.status === 'running');
  }

  private async parkOthers(): Promise<void> {
    const { runs, others } = this.round;
    const wanted = sumBy(runs, (run) => this.needOf(run, GROWTH_TOKENS));
    for (const other of others.filter((run) => run.inMemory).reverse()) {
      const held = this.sequences.bytes(others);
      if (held + wanted > this.spare) await this.sequences.park(other);
      else if (!this.slowsDown(held)) return;
      // Being slower is better than losing a state that could not be saved.
      else if (await this.sequences.save(other)) await this.sequences.free(other);
    }
  }

  private slowsDown(heldBytes: number): boolean {
    const { basis } = this.memory;
    const { allowance } = basis;
    const crowded = { ...basis, allowance: { ...allowance, base: allowance.base + heldBytes } };
    const first = this.round.runs[0]!;
    const cohort = {
      width: this.round.runs.length,
      promptTokens: first.tokens.length,
      reusedTokens: first.computed,
      outputTokens: 1,
    };
    return [promptCost, decodeCost].some(
      (cost) => cost(crowded, cohort).seconds > TOLERATED_SLOWDOWN * cost(basis, cohort).seconds,
    );
  }

  /** Sequences have grown, or the budget has shrunk. The latest arrivals step aside. */
  private async parkOverflow(): Promise<void> {
    while (this.running().length > 1 && this.committed(0) > this.spare) {
      await this.sequences.park(this.running().at(-1)!);
    }
    const [last] = this.running();
    // A rise in the process's own size is no reason to end an answer.
    if (last && this.committed(0) > this.spare) await this.fitAlone(last, 0, HEADROOM_BYTES);
  }

  private async openWaiting(): Promise<void> {
    const { sequences, round } = this;
    for (const run of round.runs) {
      if (run.status !== 'waiting') continue;
      const running = this.running();
      if (running.length >= round.width || round.signal.aborted) return;
      const origin = sequences.originOf(run);
      const leads = ({ tokens, shareAt }: Run): boolean =>
        shareAt !== null && shareAt > origin.tokens && canFork(run, tokens, shareAt);
      if (running.some(leads)) continue;

      const need = this.needOf(run, GROWTH_TOKENS, origin.prefix ? origin.tokens : 0);
      if (this.committed(GROWTH_TOKENS) + need > this.spare) {
        if (running.length > 0) return;
        if (!(await this.fitAlone(run, GROWTH_TOKENS, 0))) continue;
      }
      if (origin.saved) await this.memory.makeRoom(this.committed(0) + need);
      await sequences.open(run);
      run.planToShare(this.lengthToShare(run));
    }
  }

  /** Gives the run all the memory there is, and fails it if that is too little. */
  private async fitAlone(run: Run, growth: number, tolerance: number): Promise<boolean> {
    const { basis, granted } = this.memory;
    await this.sequences.keepPrefixesOf([]);
    for (const other of [run, ...this.round.others]) other.stopSharing();
    const need = this.needOf(run, growth);
    if (need <= spareBytes(basis.shape, granted) + tolerance) return true;
    run.end({ error: budgetTooSmall(basis.shape, granted, need) });
    return false;
  }

  private lengthToShare(leader: Run): number | null {
    const leaders = this.running().filter((run) => run.shareAt !== null);
    if (leaders.length + this.sequences.prefixes.length >= MAX_PREFIXES) return null;
    const waiting = this.round.runs.filter((run) => run.status === 'waiting');
    const length = bestShare(leader, leader.computed, waiting);
    if (length === null) return null;
    const held = sequenceBytes(this.memory.basis.shape, length);
    return this.committed(GROWTH_TOKENS) + held <= this.spare ? length : null;
  }

  private committed(growth: number): number {
    const own = sumBy(this.running(), (run) => this.needOf(run, growth));
    return own + this.sequences.bytes(this.round.others);
  }

  private needOf(run: Run, growth: number, sharedTokens = run.sharedTokens): number {
    const { shape } = this.memory.basis;
    const tokens = Math.min(run.tokens.length + growth, run.lastLength);
    return sequenceBytes(shape, tokens, sharedTokens) + workBytes(shape, ONE_ROW);
  }
}
