/** Text that was copied from earlier in the run, or from its prediction. */
export interface Copied {
  source: 'lookup';
  /** How many tokens before the copy are the same as the run's last ones. */
  matched: number;
  /** There is more reason to expect it than the match alone. */
  expected: boolean;
}

/** A block from the model's own drafter. */
export interface Block {
  source: 'drafter';
  confidences: ArrayLike<number>;
  /** The drafter was trained to judge sampled tokens, so greedy ones are judged apart. */
  greedy: boolean;
}

/** A guess at a run's next tokens. */
export type Proposal = { tokens: number[] } & (Copied | Block | { source: 'small-model' });
