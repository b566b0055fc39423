import type { GenerationStatus } from '../../protocol/engine';
import type { CostBasis } from '../cost/basis';
import { promptCost } from '../cost/phases';
import type { StepListener } from '../loaded-model';
import { nowSeconds, sumBy } from '../../base/numbers';
import type { Totals } from '../totals';
import type { Entry } from './schedule';

/** In the time left, the cost model's forecast weighs as much as this many timed layers. */
const FORECAST_LAYERS = 3;

/** Tells a step's requests how far it is. */
export class StepProgress implements StepListener {
  /** Whether the step had to wait for a drive, so that its time says nothing of its cost. */
  waited = false;
  private layer = 0;
  private startedAt = nowSeconds();
  private waitingSince: number | null = null;
  private readonly prompts: Entry[];

  constructor(
    private readonly entries: readonly Entry[],
    private readonly basis: CostBasis,
    private readonly expectedSeconds: number,
    private readonly totals: Totals,
  ) {
    this.prompts = entries.filter(({ run }) => run.inPrompt);
    this.reportPrompts();
  }

  onLayer(done: number): void {
    const { layers } = this.basis.shape;
    // Counted by layer, or a long pass would show on a chart as one spike at its end.
    const rows = sumBy(this.prompts, (entry) => entry.rows);
    const rowsAt = (layer: number): number => Math.floor((rows * layer) / layers);
    const layer = Math.min(done, layers);
    this.totals.promptTokens += rowsAt(layer) - rowsAt(this.layer);
    this.layer = layer;
    this.reportPrompts();
  }

  onWaiting(folder: string | null): void {
    if (folder !== null) {
      this.waited = true;
      this.waitingSince ??= nowSeconds();
      for (const { run } of this.entries) run.report({ phase: 'waiting-for-drive', folder });
      return;
    }
    this.startedAt += nowSeconds() - this.waitingSince!;
    this.waitingSince = null;
    for (const { run } of this.entries) if (!run.inPrompt) run.report({ phase: 'decoding' });
    this.reportPrompts();
  }

  private reportPrompts(): void {
    for (const entry of this.prompts) {
      if (entry.run.request.onStatus) entry.run.report(this.statusOf(entry));
    }
  }

  private statusOf({ run, rows }: Entry): GenerationStatus {
    const { layer, basis } = this;
    const { layers } = basis.shape;
    const { computed, promptTokens } = run;
    const forecast = (FORECAST_LAYERS * this.expectedSeconds) / layers;
    const perLayer = (nowSeconds() - this.startedAt + forecast) / (layer + FORECAST_LAYERS);
    const rest = { width: 1, promptTokens, reusedTokens: computed + rows, outputTokens: 0 };
    const later = rest.reusedTokens < promptTokens ? promptCost(basis, rest).seconds : 0;
    const start = Math.min(run.counts.reusedTokens, computed);
    const reached = Math.min(computed + (rows * layer) / layers, promptTokens);
    return {
      phase: 'prompt',
      doneTokens: computed,
      promptTokens,
      layer,
      layers,
      fraction: (reached - start) / (promptTokens - start),
      secondsLeft: (layers - layer) * perLayer + later,
    };
  }
}
