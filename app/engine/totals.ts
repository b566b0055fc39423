/** Totals since the process started. */
export interface Totals {
  promptTokens: number;
  generatedTokens: number;
  steps: number;
  /** Steps after a prompt's, counted once for each run in them, and the tokens that they kept. */
  runSteps: number;
  keptTokens: number;
  /** By position in a draft: how often one that long was checked, and was right that far. */
  checkedDrafts: number[];
  acceptedDrafts: number[];
  stateBytesWritten: number;
}

export function noTotals(): Totals {
  return {
    promptTokens: 0,
    generatedTokens: 0,
    steps: 0,
    runSteps: 0,
    keptTokens: 0,
    checkedDrafts: [],
    acceptedDrafts: [],
    stateBytesWritten: 0,
  };
}

/** One run's part in a step after its prompt's. */
export function countDecoding(
  totals: Totals,
  kept: number,
  drafts: number,
  accepted: number,
): void {
  const { checkedDrafts, acceptedDrafts } = totals;
  totals.runSteps++;
  totals.keptTokens += kept;
  for (let position = 0; position < drafts; position++) {
    checkedDrafts[position] = (checkedDrafts[position] ?? 0) + 1;
    acceptedDrafts[position] = (acceptedDrafts[position] ?? 0) + Number(position < accepted);
  }
}
