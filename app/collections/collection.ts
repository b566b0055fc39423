import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Mutex } from '../base/mutex';
import type { Embedder } from '../embedding/embedder';
import type {
  CollectionProgress,
  CollectionSummary,
  Found,
  Search,
  Updated,
} from '../protocol/collections';
import { errorMessage } from '../protocol/messages';
import type { SystemService } from '../system/service';
import { reachProblem } from './folder';
import { embedMissing, searchIndex } from './meaning';
import type { Registered } from './registry';
import { reader, searcher, writer } from './threads';

const FILES_A_BATCH = 500;

type Work = 'update' | 'embedding';

export interface Surroundings {
  home: string;
  system: SystemService;
  embedder: () => Embedder | undefined;
  changed: (collection: Collection) => void;
}

/** One collection while the services run: its index, and the work on it. */
export class Collection {
  readonly id: string;
  readonly name: string;
  folder: string;
  readonly index: string;
  /** An update and the embedding can run at once. */
  readonly progress: Record<Work, CollectionProgress | null> = {
    update: null,
    embedding: null,
  };
  private readonly problems: Record<Work, string | null> = {
    update: null,
    embedding: null,
  };
  private readonly turns = { update: new Mutex(), embedding: new Mutex() };
  private embedding = new AbortController();
  private readonly closing = new AbortController();
  private readonly uses = new Set<Promise<unknown>>();

  /** `store` is its own folder in the data folder. */
  constructor(
    { id, name, folder }: Registered,
    readonly store: string,
    private readonly surroundings: Surroundings,
  ) {
    this.id = id;
    this.name = name;
    this.folder = folder;
    this.index = join(store, 'index.db');
    mkdirSync(store, { recursive: true });
  }

  /** All work on the index goes through this, so that none is left once `close` resolves. */
  async use<Result>(
    work: (index: string, signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const { signal } = this.closing;
    signal.throwIfAborted();
    const use = work(this.index, signal);
    this.uses.add(use);
    try {
      return await use;
    } finally {
      this.uses.delete(use);
    }
  }

  async close(reason: string): Promise<void> {
    this.closing.abort(new Error(reason));
    await Promise.allSettled(this.uses);
  }

  async summarize(): Promise<CollectionSummary> {
    const embedder = this.surroundings.embedder()?.manifest.id;
    const counts = await this.use((index) => searcher.run('counts', { index, embedder })).catch(
      (error: unknown) => ({
        ...{ documents: 0, passages: 0, embedded: 0, studied: 0, skipped: 0, updatedAt: null },
        problem: `Its index can't be read: ${errorMessage(error)}. Remove it and add it again.`,
      }),
    );
    const { name, folder, problems } = this;
    const problem = (await reachProblem(folder)) ?? problems.update ?? problems.embedding;
    const progress = this.progress.update ?? this.progress.embedding;
    return { name, folder, progress, problem, ...counts };
  }

  async search(search: Omit<Search, 'name'>): Promise<Found> {
    const embedder = this.surroundings.embedder();
    const { passages, notes } = await this.use((index) =>
      searchIndex({ thread: searcher, index }, embedder, search),
    );
    const problem = (await reachProblem(this.folder)) ?? this.problems.update;
    if (problem) notes.push(`${problem} These passages are from the last update.`);
    if (this.progress.update?.stage === 'reading') notes.push('Some files are still being read.');
    return { passages, notes };
  }

  /** `chosen` says that the user has just vouched for the folder. */
  update(chosen: boolean): Promise<Updated> {
    return this.work('update', (signal) => this.readChanges(chosen, signal));
  }

  /** Goes through what is missing by the time its turn comes. */
  embed(): Promise<void> {
    return this.work('embedding', async (closing) => {
      const embedder = this.surroundings.embedder();
      if (!embedder) return;
      const { signal: stale } = (this.embedding = new AbortController());
      const place = { thread: writer, index: this.index };
      await embedMissing(place, embedder, AbortSignal.any([closing, stale]), (done, total) =>
        this.report('embedding', { stage: 'embedding', done, total }),
      ).catch((error: unknown) => {
        if (!stale.aborted) throw error;
      });
    });
  }

  /** For when the embedding model has been replaced or removed. */
  abandonEmbedding(): void {
    this.embedding.abort();
  }

  private work<Result>(kind: Work, run: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    return this.use((_, signal) =>
      this.turns[kind].run(async () => {
        signal.throwIfAborted();
        const activity = this.surroundings.system.beginActivity(`Indexing ${this.name}`);
        try {
          this.problems[kind] = null;
          return await run(signal);
        } catch (error) {
          this.problems[kind] = errorMessage(error);
          throw error;
        } finally {
          activity.end();
          this.report(kind, null);
        }
      }),
    );
  }

  private async readChanges(chosen: boolean, signal: AbortSignal): Promise<Updated> {
    const { index, folder } = this;
    this.report('update', { stage: 'listing', done: 0, total: 0 });
    const known = await writer.run('known', { index });
    if (chosen) known.identity = null;
    const listing = { folder, known, home: this.surroundings.home };
    const { changed, ...rest } = await reader.run('changes', listing, signal);
    let read = 0;
    for (let done = 0; done < changed.length;) {
      this.report('update', { stage: 'reading', done, total: changed.length });
      const batch = changed.slice(done, done + FILES_A_BATCH);
      const files = await reader.run('read', { folder, files: batch }, signal);
      await writer.run('store', { index, files });
      done += files.length;
      read += files.filter(({ content }) => content?.passages.length).length;
    }
    await writer.run('finish', { index, ...rest });
    return { read, forgotten: rest.deleted.length };
  }

  private report(kind: Work, progress: CollectionProgress | null): void {
    this.progress[kind] = progress;
    this.surroundings.changed(this);
  }
}
