import type { GenerationStatus } from '../../protocol/engine';
import type { CostBasis } from '../cost/basis';
import { promptCost } from '../cost/phases';
import type { StepListener } from '../loaded-model';
import { nowSeconds, sumBy } from '../../base/numbers';
import type { Totals } from '../totals';
import type { Entry } from './schedule';

/** In the time left, the cost model's forecast weighs as much as this many timed layers. */
const FORECAST_LAYERS = 3;
/** On slow drives one layer can take a minute. */
const REPORT_MS = 1000;

/** What is left of an expected time. It falls like a clock at first, and never runs out. */
function countDown(expected: number, elapsed: number): number {
  return expected ** 2 / (expected + elapsed);
}

/** Tells a step's requests how far it is, until it is closed. */
export class StepProgress implements StepListener {
  /** Whether the step had to wait for a drive, so that its time says nothing of its cost. */
  waited = false;
  private layer = 0;
  private readonly layerSeconds: number[] = [];
  private layerStartedAt = nowSeconds();
  private reportedAt: number | null = null;
  private waitingSince: number | null = null;
  private readonly prompts: Entry[];
  private readonly timer = setInterval(() => this.reportPrompts(), REPORT_MS);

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
    this.layerSeconds.push(nowSeconds() - this.layerStartedAt);
    this.layerStartedAt = nowSeconds();
    this.reportPrompts();
  }

  onWaiting(folder: string | null): void {
    if (folder !== null) {
      this.waited = true;
      this.waitingSince ??= nowSeconds();
      for (const { run } of this.entries) run.report({ phase: 'waiting-for-drive', folder });
      return;
    }
    this.layerStartedAt += nowSeconds() - this.waitingSince!;
    this.waitingSince = null;
    this.reportedAt = null;
    for (const { run } of this.entries) if (!run.inPrompt) run.report({ phase: 'decoding' });
    this.reportPrompts();
  }

  close(): void {
    clearInterval(this.timer);
  }

  private reportPrompts(): void {
    if (this.waitingSince !== null) return;
    const now = nowSeconds();
    const passed = now - (this.reportedAt ?? now);
    this.reportedAt = now;
    for (const entry of this.prompts) {
      if (entry.run.request.onStatus) entry.run.report(this.statusOf(entry, passed));
    }
  }

  private statusOf(entry: Entry, secondsPassed: number): GenerationStatus {
    const { run, rows } = entry;
    const { layers } = this.basis.shape;
    const { computed, promptTokens } = run;
    const secondsLeft = this.secondsOfThisPass() + this.secondsOfLaterPasses(entry);
    // Time that passes takes its share of what is left, so a longer estimate only slows the bar.
    run.promptShareLeft *= secondsLeft && secondsLeft / (secondsLeft + secondsPassed);
    const start = Math.min(run.counts.reusedTokens, computed);
    const tokenLayers = (computed - start) * layers + rows * this.layer;
    return {
      phase: 'prompt',
      doneTokens: computed,
      promptTokens,
      layer: Math.min(layers, Math.floor(tokenLayers / (promptTokens - start))),
      layers,
      fraction: 1 - run.promptShareLeft,
      secondsLeft,
    };
  }

  /** The first layer also waits for the trunk to load, so its time says little of the others'. */
  private secondsOfThisPass(): number {
    const { layers } = this.basis.shape;
    const inLayer = nowSeconds() - this.layerStartedAt;
    const [first = inLayer, ...timed] = this.layerSeconds;
    const afterFirst = countDown(this.expectedSeconds, first);
    if (this.layer === 0) return afterFirst;
    if (this.layer === layers) return 0;
    const forecast = (FORECAST_LAYERS * afterFirst) / (layers - 1);
    const perLayer = (sumBy(timed, Number) + forecast) / (timed.length + FORECAST_LAYERS);
    return countDown(perLayer, inLayer) + (layers - this.layer - 1) * perLayer;
  }

  /** Each state that is saved on the way ends a pass. */
  private secondsOfLaterPasses({ run, rows }: Entry): number {
    const from = run.computed + rows;
    const ends = [...new Set([...(run.request.saveStatesAt ?? []), run.promptTokens])]
      .filter((end) => end > from && end <= run.promptTokens)
      .sort((a, b) => a - b);
    const passes = ends.map((promptTokens, index) => {
      return { width: 1, promptTokens, reusedTokens: ends[index - 1] ?? from, outputTokens: 0 };
    });
    return sumBy(passes, (pass) => promptCost(this.basis, pass).seconds);
  }
}
