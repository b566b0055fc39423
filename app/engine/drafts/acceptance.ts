import { worthOf } from './lookup';
import type { Block, Proposal } from './proposal';

/** What is assumed before any evidence, for lookups that match up to so many tokens. */
const LOOKUP_PRIORS = [
  { upTo: 2, rate: 0.25 },
  { upTo: 4, rate: 0.4 },
  { upTo: 9, rate: 0.6 },
  { upTo: 16, rate: 0.85 },
  { upTo: 32, rate: 0.94 },
  { upTo: 64, rate: 0.98 },
  { upTo: Infinity, rate: 0.993 },
];
const SMALL_MODEL_PRIOR = 0.7;
/** A prior weighs as much as the outcomes in which it expects this many misses. */
const PRIOR_MISSES = 2;
/** Outcomes fade over this many times the prior's weight. */
const MEMORY = 6;
/** The drafter's confidence is judged in this many bands. The memories count outcomes. */
const BANDS = 8;
const BLOCK_PRIOR_WEIGHT = 8;
const BAND_MEMORY = 1000;
const FORM_MEMORY = 40;
const MAX_BLOCK_RATE = 0.99;

/** A ratio of two sums, in which old terms fade. */
class Tally {
  private hits = 0;
  private trials = 0;

  rate(prior: number, weight: number): number {
    return (this.hits + weight * prior) / (this.trials + weight);
  }

  add(right: boolean, memory: number, trial = 1): void {
    const kept = 1 - 1 / memory;
    this.hits = this.hits * kept + Number(right);
    this.trials = this.trials * kept + trial;
  }
}

/** One kind of guessed token: how likely it is to be right, and how to tell what became of it. */
interface Kind {
  rate: number;
  learn: (right: boolean) => void;
}

/** How often guesses have lately been right. It learns from those that were never run, too. */
export class Acceptance {
  private readonly tallies = new Map<string, Tally>();

  /** For each token, the chance that it and all before it are right. */
  chances(proposal: Proposal): number[] {
    let chance = 1;
    return proposal.tokens.map((_, depth) => (chance *= this.kindOf(proposal, depth).rate));
  }

  /** How often one of the drafter's tokens has lately been right, if those before it are. */
  draftRate(prior: number): number {
    return this.tally('drafter').rate(prior, 2);
  }

  /** `actual` is what really followed. */
  learn(proposal: Proposal, actual: readonly number[]): void {
    for (const [depth, token] of proposal.tokens.slice(0, actual.length).entries()) {
      const right = token === actual[depth];
      this.kindOf(proposal, depth).learn(right);
      if (!right) return;
    }
  }

  private kindOf(proposal: Proposal, depth: number): Kind {
    if (proposal.source === 'drafter') return this.blockKind(proposal, depth);
    if (proposal.source === 'small-model') return this.plainKind('small model', SMALL_MODEL_PRIOR);
    const { matched, expected } = proposal;
    const worth = worthOf({ matched: matched + depth, expected });
    const prior = LOOKUP_PRIORS.find(({ upTo }) => worth <= upTo)!;
    return this.plainKind(`lookup ${prior.upTo} ${expected}`, prior.rate);
  }

  private plainKind(name: string, prior: number): Kind {
    const tally = this.tally(name);
    const weight = PRIOR_MISSES / (1 - prior);
    return { rate: tally.rate(prior, weight), learn: (right) => tally.add(right, MEMORY * weight) };
  }

  /**
   * Each band of confidence learns slowly what it is worth. How the drafter has done against that
   * just lately corrects them all, so that a change of text shows within a step or two.
   */
  private blockKind({ confidences, greedy }: Block, depth: number): Kind {
    const confidence = confidences[depth]!;
    const band = this.tally(`band ${Math.floor(confidence * BANDS)} ${greedy}`);
    const usual = band.rate(confidence, BLOCK_PRIOR_WEIGHT);
    const form = this.tally('form');
    return {
      rate: Math.min(MAX_BLOCK_RATE, usual * form.rate(1, 1)),
      learn: (right) => {
        band.add(right, BAND_MEMORY);
        form.add(right, FORM_MEMORY, usual);
        this.tally('drafter').add(right, FORM_MEMORY);
      },
    };
  }

  private tally(name: string): Tally {
    const tally = this.tallies.get(name) ?? new Tally();
    this.tallies.set(name, tally);
    return tally;
  }
}
