import type { DraftAcceptance } from '../protocol/bench';
import type { ModelText } from '../text/model-text';
import type { Bench } from './phases';

/** Everyday questions, like those behind the drafter's published figures. */
const QUESTIONS = [
  'Why does bread go stale faster in the fridge than on the counter?',
  'What should I check before buying a used bicycle?',
  'How does a heat pump warm a house when it is freezing outside?',
  'Explain the difference between a process and a thread.',
];
const TOKENS = 64;

/** The engine must check whole blocks. A model that takes token ids only gets arbitrary ones. */
export async function measureAcceptance(
  { engine, model, limits, signal }: Bench,
  text: ModelText | null,
): Promise<DraftAcceptance> {
  const before = engine.snapshot().totals;
  const ask = async (content: string, index: number): Promise<unknown> => {
    const prompt = (await text?.renderChat([{ role: 'user', content }])) ?? [index, index + 1];
    const sampling = { temperature: 0, topP: 1, seed: 0 };
    const stopTokens = text?.stopIds ?? [];
    return engine.generate({
      model,
      prompt,
      maxTokens: TOKENS,
      stopTokens,
      sampling,
      limits,
      signal,
    });
  };
  await Promise.all(QUESTIONS.map(ask));
  signal.throwIfAborted();
  const after = engine.snapshot().totals;
  const positions = after.checkedDrafts.map((checked, position) => ({
    checked: checked - (before.checkedDrafts[position] ?? 0),
    accepted: after.acceptedDrafts[position]! - (before.acceptedDrafts[position] ?? 0),
  }));
  return {
    tokensPerStep: (after.keptTokens - before.keptTokens) / (after.runSteps - before.runSteps || 1),
    positions: positions.filter(({ checked }) => checked > 0),
  };
}
