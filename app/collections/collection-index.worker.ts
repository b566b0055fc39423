// Every task names its index. Reads are transactions too, as another thread may be writing.
import type { Section } from '../documents/document';
import type { Statements } from '../base/statements';
import type { FolderChanges } from './folder';
import { isHeld, withIndex } from './index/database';
import * as entries from './index/entries';
import * as files from './index/files';
import { indexedPassages } from './index/passages';
import { findPassages, type Query } from './index/ranking';
import * as vectors from './index/vectors';

function task<Input, Result>(
  work: (sql: Statements, input: Input) => Result,
): (input: Input & { index: string }) => Result {
  return (input) => withIndex(input.index, (sql) => sql.transaction(() => work(sql, input)));
}

export const search = task((sql, query: Query) => findPassages(sql, query));
export const counts = task((sql, { embedder }: { embedder: string | undefined }) =>
  files.countAll(sql, embedder),
);
export const skipped = task((sql, { limit }: { limit: number }) => files.skippedFiles(sql, limit));
export const catalogue = task(entries.catalogue);
export const unstudied = task(entries.unstudied);
export const storeEntries = task(
  (sql, input: { entries: Parameters<typeof entries.storeEntries>[1] }) =>
    entries.storeEntries(sql, input.entries),
);

export const known = task(files.knownFolder);
export const store = task((sql, input: { files: files.FileReading[] }) =>
  input.files.forEach((file) => files.storeFile(sql, file)),
);
export function finish(input: { index: string } & Omit<FolderChanges, 'changed'>): void {
  withIndex(input.index, (sql) => files.finishUpdate(sql, input));
}

export const beginEmbedding = task((sql, { embedder }: { embedder: string }) =>
  vectors.beginEmbedding(sql, embedder),
);
/** Stores one batch's vectors and gives the next batch. */
export const exchangeVectors = task(
  (sql, { made, after, limit }: { made: vectors.Embedded[]; after: number; limit: number }) => {
    vectors.storeVectors(sql, made);
    return vectors.unembedded(sql, after, limit);
  },
);

/** Indexes documents in memory, unless this thread has them already. */
export function hold(input: {
  index: string;
  documents: { name: string; sections: Section[] }[];
}): void {
  if (isHeld(input.index)) return;
  const readings = input.documents.map(({ name, sections }) => {
    const content = { hash: name, passages: indexedPassages(name, sections) };
    return { path: name, stamp: '', mounted: false, skipped: '', content };
  });
  store({ index: input.index, files: readings });
}
