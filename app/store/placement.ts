import { sum } from '../base/numbers';
import { ALIGNMENT } from '../addon';

/** Enough that rounding each drive's range to whole chunks costs under 5% of one read. */
const CHUNKS_PER_BLOB = 64;
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

export interface Chunking {
  chunkBytes: number;
  chunks: number;
}

/** Chunks of a blob that one drive holds. */
export interface ChunkRange {
  drive: number;
  first: number;
  count: number;
}

export function chunkingOf(bytes: number): Chunking {
  const chunkBytes = Math.ceil(bytes / CHUNKS_PER_BLOB / ALIGNMENT) * ALIGNMENT;
  return { chunkBytes, chunks: Math.ceil(bytes / chunkBytes) };
}

export function storedBytes(bytes: number): number {
  const { chunkBytes, chunks } = chunkingOf(bytes);
  return chunkBytes * chunks;
}

/**
 * Every blob is a ring, and each drive holds an arc of it as long as its share. The arcs follow one
 * another round the ring once for each whole copy. A fraction of a copy lengthens every arc past
 * the start of the next, so that the reader can move each cut.
 */
export class Placement {
  private readonly arcs: { start: number; end: number }[];

  /** The shares are at most 1 each, and add up to `copies`. */
  constructor(shares: number[], copies: number) {
    const startOf = (drive: number): number =>
      Math.floor(copies) * (sum(shares.slice(0, drive)) / sum(shares));
    this.arcs = shares.map((share, drive) => ({
      start: startOf(drive),
      end: Math.max(startOf(drive + 1), startOf(drive) + share),
    }));
  }

  /** An arc that passes the blob's last chunk gives two ranges. */
  ranges(layer: number, blob: number, chunks: number): ChunkRange[] {
    // Each blob rounds at another point, so that even those of one chunk spread by share.
    const dither = (0.5 + layer * Math.SQRT2 + blob * GOLDEN_RATIO) % 1;
    const ranges: ChunkRange[] = [];
    for (const [drive, { start, end }] of this.arcs.entries()) {
      const from = Math.floor(start * chunks + dither);
      const count = Math.min(chunks, Math.floor(end * chunks + dither) - from);
      const first = count === chunks ? 0 : from % chunks;
      const beforeEnd = Math.min(count, chunks - first);
      if (beforeEnd > 0) ranges.push({ drive, first, count: beforeEnd });
      if (count > beforeEnd) ranges.push({ drive, first: 0, count: count - beforeEnd });
    }
    return ranges;
  }

  /** Whether these drives hold everything between them. */
  isCoveredBy(present: boolean[]): boolean {
    const slack = 1e-9;
    const pieces = this.arcs
      .filter((_, drive) => present[drive])
      .flatMap(({ start, end }) => [0, 1].map((lap) => [(start % 1) - lap, end - start] as const))
      .sort(([a], [b]) => a - b);
    let reached = 0;
    for (const [start, length] of pieces) {
      if (start <= reached + slack) reached = Math.max(reached, start + length);
    }
    return reached >= 1 - slack;
  }
}
