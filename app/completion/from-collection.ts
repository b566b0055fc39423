import type { Collection } from '../collections/collection';
import { MOST_PASSAGES, type GivenPassage } from '../protocol/passages';
import { affordableCount, passagesText, worthGiving, type PromptCost } from './passages';

export function withPassages(question: string, passages: GivenPassage[]): string {
  return [passagesText(passages), question].filter(Boolean).join('\n\n');
}

/** The passages for one question that is not part of a chat. Throws rather than give none. */
export async function passagesFor(
  collection: Collection,
  question: string,
  model: { contextLength: number; costOf: (message: string) => Promise<PromptCost> },
  onNote: (note: string) => void,
): Promise<GivenPassage[]> {
  const { name, folder } = collection;
  const found = await collection.search({ query: question, limit: MOST_PASSAGES, by: 'both' });
  found.notes.forEach(onNote);
  const passages = worthGiving(found.passages).map(({ file, page, heading, text }, at) => ({
    ...{ file, page, heading, text, folder },
    number: at + 1,
  }));
  if (passages.length === 0) {
    throw new Error(`Nothing in "${name}" fits the question, so the model was not asked.`);
  }
  const count = await affordableCount(passages.length, model.contextLength, (count) =>
    model.costOf(withPassages(question, passages.slice(0, count))),
  );
  if (count === 0) throw new Error("The model's context has no room for a passage.");
  return passages.slice(0, count);
}
