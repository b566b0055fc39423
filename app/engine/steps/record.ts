import { samples, wantsPromptLogits, type Entry } from './schedule';

/**
 * Hands an entry's logits to its run, and resolves to how many of its rows to commit. A draft is
 * accepted only if it is the token that was sampled or forced there, so drafts never change an answer.
 */
export async function record(
  entry: Entry,
  logits: Float32Array,
  vocabulary: number,
): Promise<number> {
  const { run, rows, drafts } = entry;
  let accepted = 0;
  try {
    if (wantsPromptLogits(run)) {
      const promptRows = Math.min(rows, run.promptTokens - run.computed);
      await run.request.onPromptLogits!(logits.subarray(0, promptRows * vocabulary));
    }
    if (samples(entry)) {
      const first = logits.length / vocabulary - drafts.length - 1;
      const length = run.tokens.length;
      for (let matched = true; matched;) {
        const row = first + accepted;
        await run.sampleNext(logits.subarray(row * vocabulary, (row + 1) * vocabulary));
        // The last token is not committed: a saved state can only continue a prompt longer than
        // itself.
        const added = run.tokens.length - length;
        const most = run.status === 'ended' ? added - 1 : added;
        while (accepted < most && run.tokens[length + accepted] === drafts[accepted]) accepted++;
        matched = run.status !== 'ended' && accepted === added;
      }
    } else if (run.computed + rows === run.lastLength) run.end({ finish: 'length' });
  } catch (error) {
    run.end({ error });
  }
  if (run.inPrompt) run.counts.computedTokens += Math.min(rows, run.promptTokens - run.computed);
  run.counts.draftedTokens += drafts.length;
  run.counts.acceptedDrafts += accepted;
  return rows + accepted;
}
