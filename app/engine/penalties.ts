import type { Sampling } from './generation';

/**
 * The logits after the bias and the penalties. They follow from `tokens` alone, with no running
 * count, so they are the same for a drafted row and for a run that was parked or resumed.
 */
export function penalised(
  logits: Float32Array,
  { logitBias = {}, repetitionPenalty = 1, presencePenalty = 0, frequencyPenalty = 0 }: Sampling,
  tokens: readonly number[],
  answerStart: number,
): Float32Array {
  const biases = Object.entries(logitBias);
  const countsAnswer = presencePenalty !== 0 || frequencyPenalty !== 0;
  if (biases.length === 0 && repetitionPenalty === 1 && !countsAnswer) return logits;
  const changed = logits.slice();
  for (const [id, bias] of biases) changed[Number(id)]! += bias;
  if (repetitionPenalty !== 1) {
    for (const id of new Set(tokens)) {
      const logit = changed[id]!;
      changed[id] = logit > 0 ? logit / repetitionPenalty : logit * repetitionPenalty;
    }
  }
  if (countsAnswer) {
    const answer = tokens.slice(answerStart);
    for (const id of answer) changed[id]! -= frequencyPenalty;
    for (const id of new Set(answer)) changed[id]! -= presencePenalty;
  }
  return changed;
}
