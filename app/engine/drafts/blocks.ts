import type { DraftEntry } from '../../addon';
import type { LoadedModel } from '../loaded-model';
import { uniform } from '../sampling';
import type { Entry } from '../steps/schedule';
import type { Proposal } from './proposal';

/**
 * One pass of the model's own drafter, which guesses up to `depth` tokens after each entry. It
 * proposes nothing if the signal aborts, or if it would have to wait for a drive.
 */
export async function proposeBlocks(
  model: LoadedModel,
  entries: readonly Entry[],
  depth: number,
  signal: AbortSignal,
): Promise<Proposal[]> {
  const longest = Math.max(...entries.map(({ rows }) => rows));
  const rows = Math.min(longest - 1 + depth, model.shape.drafter!.blockSize);
  const blocks = entries.map((entry) => toNative(entry, rows));
  const stop = (): void => blocks.forEach(({ sequence }) => model.engine.stop(sequence));
  const drafting = model.draft(blocks, rows, { onWaiting: (folder) => void (folder && stop()) });
  signal.addEventListener('abort', stop);
  const drafts = await drafting.finally(() => signal.removeEventListener('abort', stop));
  return drafts.map(({ tokens, confidences }, index) => ({
    source: 'drafter',
    tokens: [...tokens],
    confidences,
    greedy: blocks[index]!.temperature === 0,
  }));
}

/** Each draft is drawn with the number that will draw its position's token, so they agree more. */
function toNative({ run }: Entry, rows: number): DraftEntry {
  const { temperature, topP, seed } = run.request.sampling;
  const length = temperature > 0 ? rows : 0;
  return {
    sequence: run.sequence,
    tokens: Int32Array.from(run.tokens.slice(run.computed)),
    temperature,
    topP,
    fractions: Array.from({ length }, (_, row) => uniform(seed, run.tokens.length + row)),
  };
}
