import type { ModelSource } from '../protocol/models';

export interface Transfer {
  signal: AbortSignal;
  /** Awaited after each piece that arrives, which is how a speed cap holds a download back. */
  onBytes: (count: number) => Promise<void>;
}

/** A released checkpoint, in a folder or on the Hub. It is only ever read. */
export interface CheckpointSource {
  /** Opens the same bytes again: a Hub revision is pinned to its commit. */
  origin: ModelSource;
  /** The size of each top-level file, by name. */
  files: ReadonlyMap<string, number>;
  /** A whole small file, checked against its hash where the source has one. */
  read(name: string, signal: AbortSignal): Promise<Buffer>;
  /** Fills all of `target`, or rejects. For headers and repairs. */
  readRange(name: string, offset: number, target: Uint8Array, signal: AbortSignal): Promise<void>;
  /**
   * Only a remote source has this. Leaves the whole file at `path`, checked against its hash,
   * going on from whatever an earlier try left there. It creates no folder.
   */
  download?(name: string, path: string, transfer: Transfer): Promise<void>;
  /** Only a folder has this. Rejects if the file does not match a hash that came with it. */
  check?(name: string, signal: AbortSignal): Promise<void>;
  /** The files that came with no hash. */
  unhashed?: ReadonlySet<string>;
}

export function describeSource(source: ModelSource): string {
  return source.kind === 'hub' ? source.repository : source.folder;
}
