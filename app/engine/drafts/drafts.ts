import { nowSeconds, range, sum, sumBy } from '../../base/numbers';
import type { CostBasis } from '../cost/basis';
import { keptTokens, passSeconds } from '../cost/drafts';
import type { TimedStep } from '../cost/observe';
import { blockBytes } from '../memory/footprint';
import { maxStepRows } from '../memory/plan';
import type { Run } from '../run';
import { rowCount, samples, type Entry } from '../steps/schedule';
import type { Tuning } from '../tuning';
import { Acceptance } from './acceptance';
import { DraftController, type Forecast } from './controller';
import { Lookup } from './lookup';
import type { Proposal } from './proposal';
import type { DraftSources } from './sources';

/** The most rows of one run in a step with drafts. */
const MAX_ROWS = 256;
const MAX_SMALL_MODEL_DRAFTS = 6;
/** Less likely tokens are not worth a forecast. */
const MIN_CHANCE = 0.03;
/** A lookup that should gain this many tokens spares the small model its work, or the drafter. */
const GOOD_LOOKUP = { smallModel: 1.5, drafter: 8 };
/** The drafter goes deeper than pays on average, for the times it is sure, if that costs this little. */
const CHEAP_DEPTH = 1.5;
/** One step's drafts are too few to plan a night by, so they move the planner's rate this far. */
const PLAN_PULL = 0.25;

export interface DraftSetting {
  basis: CostBasis;
  threads: number;
  signal: AbortSignal;
  /** Frees that many bytes for the drafter's pass, and resolves to false if it can't. */
  makeRoom: (bytes: number) => Promise<boolean>;
  /** The forecast for a step, or Infinity if its drafts leave it too little memory. */
  secondsOf: (entries: readonly Entry[]) => number;
}

interface Guess {
  proposal: Proposal;
  chances: number[];
  /** Where in the run's tokens it starts. */
  position: number;
}

/** Adds guessed tokens to a step's entries while that makes decoding faster. */
export class Drafts {
  private readonly acceptance = new Acceptance();
  private readonly controller = new DraftController();
  private readonly lookups = new WeakMap<Run, Lookup>();
  /** Each decoding run's guesses, the most promising first. Only that one is checked. */
  private guesses = new Map<Run, Guess[]>();
  private planned: { forecast: Forecast; seconds: number; entries: number } | null = null;

  constructor(
    readonly sources: DraftSources,
    private readonly tuning: () => Tuning,
  ) {}

  async extend(entries: Entry[], setting: DraftSetting): Promise<Entry[]> {
    this.guesses = new Map();
    this.planned = null;
    const decoders = entries.filter((entry) => !entry.run.inPrompt && samples(entry));
    if (decoders.length === 0 || this.tuning().drafts === false) return entries;
    const { basis, secondsOf } = setting;
    const forecast = {
      decoders: decoders.length,
      decoding: secondsOf(decoders),
      plain: secondsOf(entries),
    };
    const whole = this.tuning().wholeBlocks;
    if (!whole) for (const entry of decoders) await this.add(entry, this.lookUp(entry));
    if (basis.shape.drafter) await this.askDrafter(entries, decoders, forecast, setting);
    else if (entries.length === 1) await this.askSmallModel(entries[0]!, setting);

    const rowsLeft = Math.max(0, maxStepRows(basis.allowance) - sumBy(entries, rowCount));
    const candidates = this.candidates(whole ? 0 : MIN_CHANCE).slice(0, rowsLeft);
    const withDrafts = (count: number): Entry[] => this.take(entries, candidates.slice(0, count));
    const secondsWith = (count: number): number => secondsOf(withDrafts(count));
    const chances = candidates.map(({ chance }) => chance);
    const takesAll = whole && secondsWith(chances.length) < Infinity;
    const count = takesAll
      ? chances.length
      : this.controller.choose(chances, forecast, secondsWith);
    this.planned = { forecast, seconds: secondsWith(count), entries: entries.length };
    return withDrafts(count);
  }

  /** After the entries' commit. */
  learn(entries: readonly Entry[], timing: TimedStep | null): void {
    let accepted = 0;
    for (const { run } of entries) {
      const guesses = this.guesses.get(run) ?? [];
      for (const { proposal, position } of guesses)
        this.acceptance.learn(proposal, run.tokens.slice(position));
      if (guesses[0]) accepted += run.computed - guesses[0].position;
    }
    const { planned } = this;
    if (!timing || planned?.entries !== entries.length) return;
    const drafted = entries.some(({ drafts }) => drafts.length > 0);
    const outcome = drafted ? { forecast: planned.seconds, accepted } : null;
    this.controller.learn(planned.forecast, timing.seconds, outcome);
  }

  /** The rate to plan with after one more step, or null if that step wrote nothing. */
  draftRate(rate: number): number | null {
    if (!this.planned) return null;
    return rate + PLAN_PULL * (this.acceptance.draftRate(rate) - rate);
  }

  private lookUp(entry: Entry): Proposal {
    const { run } = entry;
    const { prediction, answerStart = run.promptTokens } = run.request;
    const lookup = this.lookups.get(run) ?? new Lookup(run.tokens, prediction, answerStart);
    this.lookups.set(run, lookup);
    return lookup.propose(roomAfter(entry));
  }

  private async askDrafter(
    entries: readonly Entry[],
    decoders: readonly Entry[],
    forecast: Forecast,
    setting: DraftSetting,
  ): Promise<void> {
    const { basis, signal } = setting;
    const { blockSize } = basis.shape.drafter!;
    const wanting = decoders.filter(
      (entry) => entry.rows <= blockSize && this.wantsMore(entry, GOOD_LOOKUP.drafter),
    );
    if (wanting.length === 0) return;
    const context = sumBy(wanting, ({ run }) => run.computed) / wanting.length;
    const secondsAt = (depth: number): number =>
      passSeconds(basis, { width: wanting.length, depth, context });
    const depths = range(blockSize).map((index) => index + 1);
    const rate = this.acceptance.draftRate(basis.draftRate);
    const options = depths.map((depth) => ({
      gain: wanting.length * (keptTokens(rate, depth).mean - 1),
      seconds: secondsAt(depth) + setting.secondsOf(withBlanks(entries, wanting, depth)),
    }));
    const whole = this.tuning().wholeBlocks;
    const paying = whole ? blockSize : this.controller.best(options, forecast) + 1;
    const affordable = CHEAP_DEPTH * secondsAt(paying + 1);
    const depth = depths.findLast((each) => secondsAt(each) <= affordable)!;
    if (paying === 0 && !this.controller.affords(secondsAt(depth), rate)) return;
    if (!(await setting.makeRoom(wanting.length * blockBytes(basis.shape.drafter!)))) return;
    const proposals = await this.charged(() => this.sources.fromDrafter(wanting, depth, signal));
    for (const [index, proposal] of proposals.entries()) await this.add(wanting[index]!, proposal);
  }

  private async askSmallModel(entry: Entry, setting: DraftSetting): Promise<void> {
    const { sources, controller } = this;
    const needed = 2 * (sources.smallModel?.stepSeconds(setting.basis.machine) ?? Infinity);
    if (!controller.affords(needed) || !this.wantsMore(entry, GOOD_LOOKUP.smallModel)) return;
    const count = Math.min(roomAfter(entry), MAX_SMALL_MODEL_DRAFTS);
    const proposal = await this.charged(() => sources.fromSmallModel(entry.run, count, setting));
    await this.add(entry, proposal);
  }

  private wantsMore(entry: Entry, enough: number): boolean {
    return roomAfter(entry) > 0 && gainOf(this.guesses.get(entry.run)?.[0]) < enough;
  }

  private async charged<Result>(work: () => Promise<Result>): Promise<Result> {
    const startedAt = nowSeconds();
    const result = await work();
    this.controller.charge(nowSeconds() - startedAt);
    return result;
  }

  private async add(entry: Entry, proposed: Proposal): Promise<void> {
    const { run } = entry;
    const tokens = await run.allowedDrafts(proposed.tokens.slice(0, roomAfter(entry)));
    const proposal = { ...proposed, tokens };
    const chances = this.acceptance.chances(proposal);
    const guesses = this.guesses.get(run) ?? [];
    guesses.push({ proposal, chances, position: run.tokens.length });
    guesses.sort((a, b) => gainOf(b) - gainOf(a));
    this.guesses.set(run, guesses);
  }

  /** Every guessed token, likeliest first. A run's own come in their order. */
  private candidates(least: number): { run: Run; chance: number }[] {
    return [...this.guesses]
      .flatMap(([run, [best]]) => best!.chances.map((chance) => ({ run, chance })))
      .filter(({ chance }) => chance >= least)
      .sort((a, b) => b.chance - a.chance);
  }

  private take(entries: readonly Entry[], candidates: readonly { run: Run }[]): Entry[] {
    const counts = new Map<Run, number>();
    for (const { run } of candidates) counts.set(run, (counts.get(run) ?? 0) + 1);
    return entries.map((entry) => {
      const guessed = this.guesses.get(entry.run)?.[0]!.proposal.tokens ?? [];
      return { ...entry, drafts: guessed.slice(0, counts.get(entry.run) ?? 0) };
    });
  }
}

/** How many drafts could follow an entry. */
function roomAfter({ run, rows }: Entry): number {
  return Math.max(0, Math.min(MAX_ROWS - rows, run.lastLength - run.tokens.length - 1));
}

function gainOf(guess: Guess | undefined): number {
  return sum(guess?.chances ?? []);
}

/** For a forecast, before the drafts are known. */
function withBlanks(entries: readonly Entry[], chosen: readonly Entry[], depth: number): Entry[] {
  const [drafts, drafting] = [Array<number>(depth).fill(0), new Set(chosen)];
  return entries.map((entry) => (drafting.has(entry) ? { ...entry, drafts } : entry));
}
