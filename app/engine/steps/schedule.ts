import type { ModelShape } from '../../protocol/engine';
import type { CostBasis } from '../cost/basis';
import { attendedTokens, type StepLoad } from '../cost/step';
import { ONE_ROW, rowsThatFit, sequenceBytes, workBytes } from '../memory/footprint';
import { maxStepRows, type Demand } from '../memory/plan';
import { sumBy } from '../../base/numbers';
import type { Run } from '../run';

/** One run's part in a step: its next `rows` tokens, then guesses at those that follow. */
export interface Entry {
  run: Run;
  rows: number;
  drafts: number[];
}

/**
 * Every run that is decoding gets its row. Prompts share what `room` has left, shortest first, so
 * that a short question never waits behind a long document.
 */
export function schedule(
  { shape, allowance }: CostBasis,
  runs: readonly Run[],
  room: number,
): Entry[] {
  const entries: Entry[] = [];
  let rowsLeft = maxStepRows(allowance);
  let roomLeft = room;
  for (const run of runs.toSorted((a, b) => a.readyRows - b.readyRows)) {
    // Admission has set one row's memory aside for each run.
    const own = workBytes(shape, ONE_ROW);
    const wanted = Math.min(run.readyRows, rowsLeft);
    const allLogits = wantsPromptLogits(run);
    const fitting = rowsThatFit(shape, roomLeft + own, wanted, { allLogits, fresh: isFresh(run) });
    const entry = { run, rows: Math.max(1, fitting), drafts: [] };
    // One row of a further prompt would cost reads and bring its first token no sooner.
    if (entry.rows === 1 && run.readyRows > 1 && entries.some(({ run }) => run.inPrompt)) break;
    entries.push(entry);
    rowsLeft -= entry.rows;
    roomLeft -= entryWork(shape, entry) - own;
  }
  return entries;
}

/** Whether the entry ends where the run's next token is to be sampled. */
export function samples({ run, rows }: Entry): boolean {
  return run.computed + rows === run.tokens.length && run.tokens.length < run.lastLength;
}

export function wantsPromptLogits(run: Run): boolean {
  return run.inPrompt && run.request.onPromptLogits !== undefined;
}

export function rowCount({ rows, drafts }: Entry): number {
  return rows + drafts.length;
}

export function logitRows(entry: Entry): number {
  if (wantsPromptLogits(entry.run)) return rowCount(entry);
  return samples(entry) ? 1 + entry.drafts.length : 0;
}

export function loadOf(entries: readonly Entry[]): StepLoad {
  return {
    rows: entries.map(rowCount),
    logitRows: sumBy(entries, logitRows),
    attendedTokens: sumBy(entries, (entry) => attendedTokens(entry.run.computed, rowCount(entry))),
  };
}

/** `heldBytes` is what all sequences take before the step. */
export function demandOf(shape: ModelShape, entries: readonly Entry[], heldBytes: number): Demand {
  const growth = sumBy(entries, (entry) => {
    const { computed } = entry.run;
    return sequenceBytes(shape, computed + rowCount(entry)) - sequenceBytes(shape, computed);
  });
  return {
    sequences: heldBytes + growth,
    work: sumBy(entries, (entry) => entryWork(shape, entry)),
  };
}

function entryWork(shape: ModelShape, entry: Entry): number {
  const rows = { count: rowCount(entry), withLogits: logitRows(entry), fresh: isFresh(entry.run) };
  return workBytes(shape, { ...rows, drafted: entry.drafts.length > 0 });
}

function isFresh(run: Run): boolean {
  return run.computed === run.sharedTokens;
}
