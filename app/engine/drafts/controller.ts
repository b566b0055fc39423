import { clamp } from '../../base/numbers';
import { DRAFT_MARGIN } from '../cost/drafts';

/** The part of the decoding time that may be lost on drafts that fail. */
const STAKE = 0.012;
/** A model that is right less often than this gets only this part of the time, to prove otherwise. */
const HOPELESS_RATE = 0.25;
const HOPELESS_STAKE = 0.004;
/**
 * Time that drafts have saved makes up for later losses. Beyond this many steps' worth it fades,
 * but slowly enough that long blocks pay for the one that ends them.
 */
const LASTING_CREDIT_STEPS = 3;
const CREDIT_FADE = 0.05;
/** How much more speed-up drafts must promise for each step's worth of losses. */
const MARGIN_PER_LOST_STEP = 0.25;
const MAX_LOST_STEPS = 3;
/** Each number of drafts that is forecast is at least this many times the last. */
const COUNT_SPACING = 1.15;
/** About how much equal steps differ in time. */
const NOISE = 0.05;
/** How far one step moves a ratio of measured to forecast time. */
const PULL = 0.25;
/**
 * Each step without drafts moves `draftRatio` toward 1, or one slow step could end drafting for
 * good.
 */
const FADE = 0.997;
/** What is left of earlier steps in the recent speed-up, after each new one. */
const RECENT = 0.98;

/** A step's seconds by the cost model. */
export interface Forecast {
  decoders: number;
  /** For the decoding rows alone, and for the whole step without drafts. */
  decoding: number;
  plain: number;
}

/** Some drafts: the tokens that they should add, and the step's forecast with them. */
export interface DraftOption {
  gain: number;
  seconds: number;
}

export interface DraftOutcome {
  /** The step's forecast with its drafts. */
  forecast: number;
  accepted: number;
}

/** Decides how many drafts a step takes, from what such steps have really cost. */
export class DraftController {
  /** Seconds that drafting may lose before it has to hold back. */
  private credit = 0;
  private lastCharge = 0;
  private secondsSinceCharge = 0;
  /** Measured over forecast time: of plain steps, and beyond that, of the rows that drafts add. */
  private stepRatio = 1;
  private draftRatio = 1;
  /** What recent steps took, and what their tokens would have taken without drafts. */
  private readonly recent = { seconds: 0, undrafted: 0 };

  /** Whether to ask a model for drafts that may not pay. It may take longer than its forecast. */
  affords(forecast: number, rate = 1): boolean {
    if (rate >= HOPELESS_RATE) return forecast <= this.credit;
    return Math.max(forecast, this.lastCharge) <= HOPELESS_STAKE * this.secondsSinceCharge;
  }

  /** A model took that long to propose drafts. */
  charge(seconds: number): void {
    this.credit -= seconds;
    this.lastCharge = seconds;
    this.secondsSinceCharge = 0;
  }

  /** `chances` descend; `secondsWith` forecasts the step with that many of the drafts. */
  choose(
    chances: readonly number[],
    step: Forecast,
    secondsWith: (count: number) => number,
  ): number {
    const options: (DraftOption & { count: number })[] = [];
    let [gain, next] = [0, 1];
    for (const [index, chance] of chances.entries()) {
      gain += chance;
      const count = index + 1;
      if (count < next && count < chances.length) continue;
      options.push({ count, gain, seconds: secondsWith(count) });
      next = count * COUNT_SPACING;
    }
    return options[this.best(options, step)]?.count ?? 0;
  }

  /**
   * The index of the option that decodes fastest, or -1 if none is worth the risk. Time is valued
   * at the recent speed: a long copy that is unsure now will be sure, and cheap, a step later.
   */
  best(options: readonly DraftOption[], step: Forecast): number {
    const lostSteps = clamp(-this.credit / (this.stepRatio * step.decoding), 0, MAX_LOST_STEPS);
    const margin = DRAFT_MARGIN + MARGIN_PER_LOST_STEP * lostSteps;
    const paying = options
      .map(({ gain, seconds }, index) => ({
        index,
        tokens: 1 + gain / step.decoders,
        steps: 1 + (this.draftRatio * (seconds - step.plain)) / step.decoding,
      }))
      .filter(({ tokens, steps }) => tokens / steps > margin);
    const speedUp = Math.max(
      this.recent.undrafted / this.recent.seconds || 1,
      ...paying.map(({ tokens, steps }) => tokens / steps),
    );
    let best = { index: -1, worth: 1 - speedUp };
    for (const { index, tokens, steps } of paying) {
      const worth = tokens - speedUp * steps;
      if (worth > best.worth) best = { index, worth };
    }
    return best.index;
  }

  /** After each step with decoding rows. */
  learn(step: Forecast, seconds: number, drafted: DraftOutcome | null): void {
    const [plain, decoding] = [this.stepRatio * step.plain, this.stepRatio * step.decoding];
    this.credit += STAKE * seconds;
    this.secondsSinceCharge += seconds;
    if (step.decoding !== step.plain) {
      // A prompt's rows hide what the drafts took, so their forecast has to stand.
      const extra = drafted
        ? this.stepRatio * this.draftRatio * (drafted.forecast - step.plain)
        : 0;
      this.credit += ((drafted?.accepted ?? 0) / step.decoders) * decoding - extra;
    } else if (drafted) {
      // Rows that were forecast to be free would otherwise make any noise look like their cost.
      const noise = NOISE * plain;
      const expectedExtra = Math.max(0, this.stepRatio * (drafted.forecast - step.plain));
      this.draftRatio = pulled(
        this.draftRatio,
        (seconds - plain + noise) / (expectedExtra + noise),
      );
      const undrafted = (1 + drafted.accepted / step.decoders) * plain;
      this.credit += undrafted - seconds;
      this.noteRecent(seconds, undrafted);
    } else {
      this.stepRatio = pulled(this.stepRatio, seconds / step.plain);
      this.draftRatio **= FADE;
      this.noteRecent(seconds, seconds);
    }
    this.credit -= CREDIT_FADE * Math.max(0, this.credit - LASTING_CREDIT_STEPS * decoding);
  }

  private noteRecent(seconds: number, undrafted: number): void {
    this.recent.seconds = RECENT * this.recent.seconds + seconds;
    this.recent.undrafted = RECENT * this.recent.undrafted + undrafted;
  }
}

/**
 * Moves a ratio toward a new measurement, which is clamped so that one stalled step counts little.
 */
function pulled(ratio: number, measured: number): number {
  return ratio + PULL * (clamp(measured, ratio / 4, ratio * 4) - ratio);
}
