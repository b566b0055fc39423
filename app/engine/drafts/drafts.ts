import { errorMessage } from '../../protocol/messages';
import type { CostBasis } from '../cost/basis';
import type { TimedStep } from '../cost/observe';
import { ONE_ROW, workBytes } from '../memory/footprint';
import { maxStepRows } from '../memory/plan';
import { nowSeconds, sumBy } from '../../base/numbers';
import type { Run } from '../run';
import { rowCount, samples, type Entry } from '../steps/schedule';
import { Acceptance, type Proposal } from './acceptance';
import { DraftController, type Forecast } from './controller';
import type { Drafter } from './drafter';
import { lookUp } from './lookup';

const MAX_DRAFTS = 15;
const MAX_MODEL_DRAFTS = 6;
/** Less likely tokens are not worth a forecast. */
const MIN_CHANCE = 0.15;
/** A lookup this likely to be right spares the drafter its work. */
const GOOD_LOOKUP = 0.6;

export interface DraftSetting {
  basis: CostBasis;
  threads: number;
  /** Bytes that drafted rows may take. */
  room: number;
  signal: AbortSignal;
  secondsOf: (entries: readonly Entry[]) => number;
}

interface Guess {
  proposal: Proposal;
  /** Where in the run's tokens it starts. */
  position: number;
}

/** Adds guessed tokens to a step's entries while that makes decoding faster. */
export class Drafts {
  private readonly acceptance = new Acceptance();
  private readonly controller = new DraftController();
  private guesses = new Map<Run, Guess>();
  private planned: { forecast: Forecast; seconds: number; entries: number } | null = null;

  constructor(
    private drafter: Drafter | null,
    private readonly enabled: () => boolean,
    private readonly log: (line: string) => void,
  ) {}

  reservedBytes(): number {
    return this.drafter?.reservedBytes ?? 0;
  }

  mappedBytes(): number {
    return this.drafter?.model.mappedBytes() ?? 0;
  }

  async extend(entries: Entry[], setting: DraftSetting): Promise<Entry[]> {
    this.guesses = new Map();
    this.planned = null;
    const { maxLoggedRows } = setting.basis.shape;
    const decoders = entries.filter(
      (entry) => entry.rows < maxLoggedRows && !entry.run.inPrompt && samples(entry),
    );
    if (decoders.length === 0 || !this.enabled()) return entries;
    for (const entry of decoders) {
      const { run } = entry;
      const proposed = await this.propose(entry, entries.length === 1, setting);
      const proposal = { ...proposed, tokens: await run.allowedDrafts(proposed.tokens) };
      this.guesses.set(run, { proposal, position: run.tokens.length });
    }

    const { basis, room, secondsOf } = setting;
    const rowsLeft = maxStepRows(basis.allowance) - sumBy(entries, rowCount);
    const most = Math.min(rowsLeft, Math.floor(room / workBytes(basis.shape, ONE_ROW)));
    const candidates = this.candidates().slice(0, Math.max(0, most));
    const withDrafts = (count: number): Entry[] => this.take(entries, candidates.slice(0, count));
    const forecast = {
      decoders: decoders.length,
      decoding: secondsOf(decoders),
      plain: secondsOf(entries),
    };
    const chances = candidates.map(({ chance }) => chance);
    const chosen = withDrafts(
      this.controller.choose(chances, forecast, (count) => secondsOf(withDrafts(count))),
    );
    this.planned = { forecast, seconds: secondsOf(chosen), entries: entries.length };
    return chosen;
  }

  /** After the entries' commit. */
  learn(entries: readonly Entry[], timing: TimedStep | null): void {
    let accepted = 0;
    for (const { run } of entries) {
      const guess = this.guesses.get(run);
      if (!guess) continue;
      this.acceptance.learn(guess.proposal, run.tokens.slice(guess.position));
      accepted += run.computed - guess.position;
    }
    const { planned } = this;
    const allDecoded = planned?.entries === entries.length && this.guesses.size === entries.length;
    if (!timing || !allDecoded) return;
    const drafted = entries.some(({ drafts }) => drafts.length > 0);
    const outcome = drafted ? { forecast: planned.seconds, accepted } : null;
    this.controller.learn(planned.forecast, timing.seconds, outcome);
  }

  async close(): Promise<void> {
    const { drafter } = this;
    this.drafter = null;
    await drafter?.model.close();
  }

  private async propose(
    { run, rows }: Entry,
    alone: boolean,
    setting: DraftSetting,
  ): Promise<Proposal> {
    const { shape, machine } = setting.basis;
    const count = Math.min(
      MAX_DRAFTS,
      shape.maxLoggedRows - rows,
      run.lastLength - run.tokens.length - 1,
    );
    const lookup = lookUp(run.tokens, count);
    const { drafter, controller } = this;
    if (!drafter || !alone || count === 0) return lookup;
    const good = (this.acceptance.chances(lookup)[0] ?? 0) >= GOOD_LOOKUP;
    if (good || controller.credit < 2 * drafter.stepSeconds(machine)) return lookup;

    const startedAt = nowSeconds();
    try {
      await drafter.model.setThreads(setting.threads);
      const most = Math.min(count, MAX_MODEL_DRAFTS);
      const tokens = await drafter.propose(run.tokens, most, setting.signal);
      return tokens.length > 0 ? { tokens, matched: null } : lookup;
    } catch (error) {
      this.log(`Going on without the drafter: ${errorMessage(error)}`);
      await this.close();
      return lookup;
    } finally {
      controller.credit -= nowSeconds() - startedAt;
    }
  }

  /** Every guessed token, likeliest first. A run's own come in their order. */
  private candidates(): { run: Run; chance: number }[] {
    return [...this.guesses]
      .flatMap(([run, { proposal }]) =>
        this.acceptance.chances(proposal).map((chance) => ({ run, chance })),
      )
      .filter(({ chance }) => chance >= MIN_CHANCE)
      .sort((a, b) => b.chance - a.chance);
  }

  private take(entries: readonly Entry[], candidates: readonly { run: Run }[]): Entry[] {
    const counts = new Map<Run, number>();
    for (const { run } of candidates) counts.set(run, (counts.get(run) ?? 0) + 1);
    return entries.map((entry) => {
      const guessed = this.guesses.get(entry.run)?.proposal.tokens ?? [];
      return { ...entry, drafts: guessed.slice(0, counts.get(entry.run) ?? 0) };
    });
  }
}
