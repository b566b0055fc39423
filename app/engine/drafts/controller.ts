import { clamp } from '../../base/numbers';

/** The part of the decoding time that may be lost on drafts that fail. */
const STAKE = 0.012;
/** Time that drafts have saved makes up for at most this many steps' worth of later losses. */
const MAX_CREDIT_STEPS = 3;
/** The speed-up that drafts must promise, and how much more for each step's worth of losses. */
const MARGIN = 1.08;
const MARGIN_PER_LOST_STEP = 0.25;
/** How far one step moves a ratio of measured to forecast time. */
const PULL = 0.25;
/**
 * Each step without drafts moves `draftRatio` toward 1, or one slow step could end drafting for
 * good.
 */
const FADE = 0.997;

/** A step's seconds by the cost model. */
export interface Forecast {
  decoders: number;
  /** For the decoding rows alone, and for the whole step without drafts. */
  decoding: number;
  plain: number;
}

export interface DraftOutcome {
  /** The step's forecast with its drafts. */
  forecast: number;
  accepted: number;
}

/** Decides how many drafts a step takes, from what such steps have really cost. */
export class DraftController {
  /** Seconds that drafting may lose before it has to hold back. */
  credit = 0;
  /** Measured over forecast time: of plain steps, and beyond that, of the rows that drafts add. */
  private stepRatio = 1;
  private draftRatio = 1;

  /** `chances` descend; `secondsWith` forecasts the step with that many of the drafts. */
  choose(
    chances: readonly number[],
    step: Forecast,
    secondsWith: (count: number) => number,
  ): number {
    const lostSteps = Math.max(0, -this.credit) / (this.stepRatio * step.decoding);
    let best = { count: 0, speedUp: MARGIN + MARGIN_PER_LOST_STEP * lostSteps };
    let tokens = step.decoders;
    for (const [index, chance] of chances.entries()) {
      tokens += chance;
      const extra = this.draftRatio * (secondsWith(index + 1) - step.plain);
      const speedUp = (tokens / step.decoders) * (step.decoding / (step.decoding + extra));
      if (speedUp > best.speedUp) best = { count: index + 1, speedUp };
    }
    return best.count;
  }

  /** After a step of decoding rows alone. */
  learn(step: Forecast, seconds: number, drafted: DraftOutcome | null): void {
    const plain = this.stepRatio * step.plain;
    this.credit += STAKE * seconds;
    if (drafted) {
      const expectedExtra = this.stepRatio * (drafted.forecast - step.plain);
      this.draftRatio = pulled(this.draftRatio, (seconds - plain) / expectedExtra);
      this.credit += (1 + drafted.accepted / step.decoders) * plain - seconds;
    } else {
      this.stepRatio = pulled(this.stepRatio, seconds / step.plain);
      this.draftRatio **= FADE;
    }
    this.credit = Math.min(this.credit, MAX_CREDIT_STEPS * plain);
  }
}

/**
 * Moves a ratio toward a new measurement, which is clamped so that one stalled step counts little.
 */
function pulled(ratio: number, measured: number): number {
  return ratio + PULL * (clamp(measured, ratio / 4, ratio * 4) - ratio);
}
