import { z } from 'zod';
import type { Listing } from './batch';
import { call } from './contract';
import type { Passage } from './passages';

export const COLLECTION_LIMITS = {
  nameCharacters: 100,
  files: 200_000,
  /** Of one document's text. */
  documentCharacters: 20_000_000,
  /** Only this much of a query is searched for. */
  queryCharacters: 2000,
  found: 200,
  cataloguePage: 200,
};

/** What the big model has written about a document. */
export interface Entry {
  title: string;
  summary: string;
  keywords: string[];
  questions: string[];
}

export interface Catalogue {
  /** Of the documents that match. */
  count: number;
  documents: { file: string; entry: Entry | null }[];
}

export interface FoundPassage extends Passage {
  /** Higher is better. Scores compare only within one search. */
  score: number;
  /** It is near enough to the query, in words or in meaning, that it may answer it. */
  fits: boolean;
}

export interface Found {
  /** The best first. Nothing fits if none of them does. */
  passages: FoundPassage[];
  /** Why the search was not all that it could be, as sentences. */
  notes: string[];
}

export interface CollectionProgress {
  /** Words are searchable once `reading` is over. */
  stage: 'listing' | 'reading' | 'embedding';
  done: number;
  total: number;
}

export interface CollectionCounts {
  documents: number;
  passages: number;
  /** The passages that can be found by meaning. */
  embedded: number;
  studied: number;
  skipped: number;
}

export interface CollectionSummary extends CollectionCounts {
  name: string;
  folder: string;
  /** When the last update ran to its end. */
  updatedAt: number | null;
  progress: CollectionProgress | null;
  /** Such as a missing folder. What was read before can still be searched. */
  problem: string | null;
}

/** What an update did, in files. */
export interface Updated {
  read: number;
  forgotten: number;
}

export function describeProgress({ stage, done, total }: CollectionProgress): string {
  const counts = `${done.toLocaleString('en')} of ${total.toLocaleString('en')}`;
  if (stage === 'listing') return 'Looking for changes';
  return stage === 'reading' ? `Reading files: ${counts}` : `Embedding passages: ${counts}`;
}

export const collectionName = z
  .string()
  .trim()
  .normalize()
  .min(1, 'A collection needs a name.')
  .max(COLLECTION_LIMITS.nameCharacters)
  .regex(/^\P{Cc}*$/u, 'A name is one line of text.');

export const named = z.object({ name: collectionName });
const folder = z.string().min(1);

const search = named.extend({
  query: z.string(),
  limit: z.int().min(1).max(COLLECTION_LIMITS.found).default(10),
  /** `both` goes by words alone until there is an embedding model. */
  by: z.enum(['words', 'meaning', 'both']).default('both'),
});
export type Search = z.output<typeof search>;

export const collectionsCalls = {
  'collections.list': call(z.void()).returns<CollectionSummary[]>(),
  /** Only names the folder. `collections.update` reads it. */
  'collections.add': call(named.extend({ folder })).returns(),
  /**
   * Resolves once the words are searchable; cancelling it only stops the wait. `folder` is where
   * the documents are now, and whatever is not there is forgotten.
   */
  'collections.update': call(named.extend({ folder: folder.optional() })).returns<
    Updated,
    CollectionProgress
  >(),
  /** Resolves once every passage can be found by meaning. The app does this by itself. */
  'collections.embed': call(named).returns<undefined, CollectionProgress>(),
  /** Also deletes the jobs that studied it. */
  'collections.remove': call(named).returns(),
  'collections.search': call(search).returns<Found>(),
  /** By name. `filter` is looked for in names and entries. */
  'collections.catalogue': call(
    named.extend({
      filter: z.string().max(1000).default(''),
      offset: z.int().nonnegative().default(0),
      limit: z.int().positive().max(COLLECTION_LIMITS.cataloguePage),
    }),
  ).returns<Catalogue>(),
  /** Each file that is not read, or not whole, with the reason. */
  'collections.skipped': call(named.extend({ limit: z.int().positive() })).returns<Listing>(),
};

export type CollectionsEvents = {
  'collections.changed': { name: string };
};
