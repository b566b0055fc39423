import type { Sampling } from '../engine/generation';
import type { Completion } from './complete';

/** The replies to one request: `n` of them. */
export type Choices<Reply = Completion> = [Reply, ...Reply[]];

/**
 * Starts all replies at once, so that they share the prompt and the steps. Each has the seed after
 * the last one's. If one fails the others are stopped.
 */
export async function completeChoices<Reply>(
  { choices, sampling, signal }: { choices: number; sampling: Sampling; signal?: AbortSignal },
  completeOne: (own: { sampling: Sampling; signal: AbortSignal }, index: number) => Promise<Reply>,
): Promise<Choices<Reply>> {
  const failed = new AbortController();
  const stop = signal ? AbortSignal.any([signal, failed.signal]) : failed.signal;
  const replies = Array.from({ length: choices }, (_, index) => {
    const seed = Number.isSafeInteger(sampling.seed + index) ? sampling.seed + index : index;
    return completeOne({ sampling: { ...sampling, seed }, signal: stop }, index);
  });
  try {
    return (await Promise.all(replies)) as Choices<Reply>;
  } catch (error) {
    failed.abort();
    await Promise.allSettled(replies);
    throw error;
  }
}
