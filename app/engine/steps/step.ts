import type { CostBasis } from '../cost/basis';
import { startOf, type TimedStep } from '../cost/observe';
import { stepCost } from '../cost/step';
import type { LoadedModel } from '../loaded-model';
import type { Counters, StepEntry, WeightBudget } from '../../addon';
import { nowSeconds, sumBy } from '../../base/numbers';
import type { Run } from '../run';
import { countDecoding, type Totals } from '../totals';
import { StepProgress } from './progress';
import { record } from './record';
import { loadOf, logitRows, rowCount, samples, type Entry } from './schedule';

export interface StepSetting {
  model: LoadedModel;
  basis: CostBasis;
  weights: WeightBudget;
  totals: Totals;
}

/** One pass through the model. Until it is committed, it has changed no run. */
export class Step {
  private readonly stopped = new Set<Run>();
  private inFlight = false;
  private logits: (Float32Array | null)[] = [];

  constructor(
    private readonly setting: StepSetting,
    private readonly entries: readonly Entry[],
  ) {}

  /** Resolves to its timing, or to null if a stop or a wait spoiled that. Rejects on damage. */
  async run(): Promise<TimedStep | null> {
    const { model, basis, weights, totals } = this.setting;
    const before = model.engine.counters();
    const load = { ...loadOf(this.entries), ...startOf(before) };
    const expected = stepCost(basis, weights, load).seconds;
    const startedAt = nowSeconds();
    const progress = new StepProgress(this.entries, basis, expected, totals);
    const running = model.step(this.entries.map(toNative), progress);
    this.inFlight = true;
    for (const { run } of this.entries) if (run.status === 'ended') this.stop(run);
    this.logits = await running.finally(() => {
      this.inFlight = false;
      progress.close();
    });

    const after = model.engine.counters();
    this.shareBytes(bytesRead(after) - bytesRead(before));
    if (this.stopped.size > 0) return null;
    progress.onLayer(basis.shape.layers);
    const seconds = nowSeconds() - startedAt;
    return progress.waited ? null : { load, weights, seconds, before, after };
  }

  stop(run: Run): void {
    if (!this.inFlight || !this.entries.some((entry) => entry.run === run)) return;
    this.stopped.add(run);
    this.setting.model.engine.stop(run.sequence);
  }

  stopAll(): void {
    for (const { run } of this.entries) this.stop(run);
  }

  /** Samples each run's next tokens and makes the accepted rows part of its sequence. */
  async commit(): Promise<void> {
    const { model, totals } = this.setting;
    const accepted: number[] = [];
    for (const [index, entry] of this.entries.entries()) {
      const { run } = entry;
      const logits = this.logits[index];
      const length = run.tokens.length;
      const decodes = !run.inPrompt && samples(entry);
      const dropped = !logits || run.status === 'ended' || this.stopped.has(run);
      accepted.push(dropped ? 0 : await record(entry, logits, model.shape.vocabulary));
      const written = run.tokens.length - length;
      totals.generatedTokens += written;
      if (dropped || !decodes) continue;
      // A stop token is a step's work too, although it is not kept.
      const kept = Math.max(1, written);
      run.countStep(kept);
      countDecoding(totals, kept, entry.drafts.length, accepted[index]! - entry.rows);
    }
    await model.engine.commit(accepted);
    for (const [index, { run }] of this.entries.entries()) run.commitRows(accepted[index]!);
    totals.steps++;
  }

  private shareBytes(bytes: number): void {
    const perRow = bytes / sumBy(this.entries, rowCount);
    for (const entry of this.entries) entry.run.counts.bytesRead += perRow * rowCount(entry);
  }
}

function toNative(entry: Entry): StepEntry {
  const { sequence, tokens, computed } = entry.run;
  return {
    sequence,
    tokens: Int32Array.from([...tokens.slice(computed, computed + entry.rows), ...entry.drafts]),
    logitRows: logitRows(entry),
    drafted: entry.drafts.length > 0,
  };
}

function bytesRead(counters: Counters): number {
  return sumBy(counters.drives, (drive) => drive.bytesRead);
}
