import type { Embedder } from '../embedding/embedder';
import { COLLECTION_LIMITS, type Found, type Search } from '../protocol/collections';
import { NO_EMBEDDER } from '../protocol/embedding';
import { errorMessage } from '../protocol/messages';
import type { Embedded, Meaning } from './index/vectors';
import type { IndexThread } from './threads';

/** A kill loses no more passages' vectors than this. */
const PASSAGES_A_BATCH = 8;

export interface IndexPlace {
  thread: IndexThread;
  index: string;
}

/** Makes the vectors that an index lacks. */
export async function embedMissing(
  { thread, index }: IndexPlace,
  embedder: Embedder,
  signal: AbortSignal,
  report?: (done: number, total: number) => void,
): Promise<void> {
  signal.throwIfAborted();
  const total = await thread.run('beginEmbedding', { index, embedder: embedder.manifest.id });
  let made: Embedded[] = [];
  for (let done = 0, after = 0; done < total;) {
    report?.(done, total);
    signal.throwIfAborted();
    const batch = await thread.run('exchangeVectors', {
      index,
      made,
      after,
      limit: PASSAGES_A_BATCH,
    });
    made = [];
    if (batch.length === 0) return;
    for (const [key, text] of new Map(batch.map(({ key, text }) => [key, text]))) {
      made.push({ key, vector: await embedder.embedPassage(text) });
      signal.throwIfAborted();
    }
    done += made.length;
    after = batch.at(-1)!.id;
  }
  await thread.run('exchangeVectors', { index, made, after: 0, limit: 0 });
}

async function meaningOf(embedder: Embedder | undefined, query: string): Promise<Meaning> {
  if (!embedder) throw new Error(NO_EMBEDDER);
  const { id, unrelated } = embedder.manifest;
  return { embedder: id, unrelated, vector: await embedder.embedQuery(query) };
}

export async function searchIndex(
  { thread, index }: IndexPlace,
  embedder: Embedder | undefined,
  { query: whole, limit, by }: Omit<Search, 'name'>,
): Promise<Found> {
  const query = whole.trim().slice(0, COLLECTION_LIMITS.queryCharacters);
  const notes: string[] = [];
  if (query === '') return { passages: [], notes };
  let meaning: Meaning | undefined;
  try {
    if (by === 'meaning' || (by === 'both' && embedder)) meaning = await meaningOf(embedder, query);
  } catch (error) {
    if (by === 'meaning') throw error;
    notes.push(`Only words were searched. ${errorMessage(error)}`);
  }
  const words = by === 'meaning' ? undefined : query;
  const { passages, partlyEmbedded } = await thread.run('search', { index, words, meaning, limit });
  if (partlyEmbedded)
    notes.push('Some passages are not embedded yet, and are found only by their words.');
  return { passages, notes };
}
