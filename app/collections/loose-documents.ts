import { sha256 } from '../base/files';
import { Mutex } from '../base/mutex';
import type { Section } from '../documents/document';
import type { Embedder } from '../embedding/embedder';
import type { Found } from '../protocol/collections';
import { memoryIndex } from './index/database';
import { embedMissing, searchIndex } from './meaning';
import { holder } from './threads';

export interface LooseDocument {
  name: string;
  sections: Section[];
}

/** Searches documents that are in no collection. Nothing of them reaches the disk. */
export class LooseDocuments {
  private readonly searches = new Mutex();
  private embedding: { work: string; abort: AbortController; ended: Promise<void> } | undefined;

  constructor(private readonly embedder: () => Embedder | undefined) {}

  /** Words are found at once. The passages are embedded meanwhile, for the searches that follow. */
  search(documents: LooseDocument[], query: string, limit: number): Promise<Found> {
    return this.searches.run(async () => {
      const embedder = this.embedder();
      const place = { thread: holder, index: memoryIndex(sha256(JSON.stringify(documents))) };
      const work = `${place.index} ${embedder?.manifest.id}`;
      if (this.embedding?.work !== work) await this.stop();
      await holder.run('hold', { index: place.index, documents });
      const found = await searchIndex(place, embedder, { query, limit, by: 'both' });
      if (embedder && !this.embedding) {
        const abort = new AbortController();
        const forget = (): void => (this.embedding = undefined);
        // A fault of the model is named by the next search.
        const ended = embedMissing(place, embedder, abort.signal).then(forget, forget);
        this.embedding = { work, abort, ended };
      }
      return found;
    });
  }

  async stop(): Promise<void> {
    this.embedding?.abort.abort();
    await this.embedding?.ended;
  }
}
