import { native } from '../addon';
import type { BlobRecipe, Span } from '../checkpoint/recipes';
import { inParallel, WORKERS } from '../base/parallel';
import { chunkingOf, storedBytes } from './placement';

/** What all workers together may hold in blobs. */
const BUFFER_BYTES = 384 * 2 ** 20;

/** From the first byte up to, but not including, the second. */
export type ByteRange = [number, number];

export type ReadSpan = (span: Span, target: Uint8Array) => Promise<void>;

/** A blob as it goes to the drives. `data` is only lent. */
export interface BlobData {
  data: Uint8Array;
  chunkBytes: number;
  checksums: Uint32Array;
  /** Of a reordered expert: the checksums that it had in the released order. */
  releasedChecksums?: Uint32Array;
  packed?: boolean;
}

/** One worker's buffers, which grow to the largest blob and are then reused. */
export class Scratch {
  private readonly buffers = {
    read: Buffer.alloc(0),
    packed: Buffer.alloc(0),
    reordered: Buffer.alloc(0),
    blob: Buffer.alloc(0),
  };

  take(use: keyof Scratch['buffers'], bytes: number): Buffer {
    if (this.buffers[use].length < bytes) this.buffers[use] = Buffer.allocUnsafeSlow(bytes);
    return this.buffers[use].subarray(0, bytes);
  }
}

/** Works on several blobs at once, in bounded memory. */
export class BlobWorkers {
  private readonly scratch = Array.from({ length: WORKERS }, () => new Scratch());

  run<Blob>(
    blobs: Blob[],
    bytesOf: (blob: Blob) => number,
    work: (blob: Blob, scratch: Scratch) => Promise<void>,
  ): Promise<void> {
    const largest = blobs.reduce((most, blob) => Math.max(most, bytesOf(blob)), 1);
    const workers = Math.max(1, Math.min(WORKERS, Math.floor(BUFFER_BYTES / 2 / largest)));
    return inParallel(blobs, (blob, worker) => work(blob, this.scratch[worker]!), workers);
  }
}

function transposeBlocks(data: Buffer, shape: NonNullable<BlobRecipe['transpose']>): void {
  const { rows, columns, elementBytes } = shape;
  const Elements = elementBytes === 2 ? Uint16Array : Uint32Array;
  const all = new Elements(data.buffer as ArrayBuffer, data.byteOffset, data.length / elementBytes);
  for (let start = 0; start < all.length; start += rows * columns) {
    const block = all.slice(start, start + rows * columns);
    for (let row = 0; row < rows; row++) {
      for (let column = 0; column < columns; column++) {
        all[start + column * rows + row] = block[row * columns + column]!;
      }
    }
  }
}

/** Fills `target` with the recipe's spans, and with zeros between and after them. */
export async function gather(spans: Span[], read: ReadSpan, target: Buffer): Promise<void> {
  let filled = 0;
  for (const span of spans) {
    target.fill(0, filled, span.at);
    filled = span.at + span.bytes;
    await read(span, target.subarray(span.at, filled));
  }
  target.fill(0, filled);
}

/** The same recipe and source always give the same bytes, which is what a repair relies on. */
export async function buildBlob(
  recipe: BlobRecipe,
  read: ReadSpan,
  scratch: Scratch,
): Promise<BlobData> {
  const { bytes, spans, transpose, packColumns } = recipe;
  const plain = scratch.take('read', storedBytes(bytes));
  await gather(spans, read, plain);
  if (transpose) transposeBlocks(plain.subarray(0, bytes), transpose);

  let packedBytes: number | null = null;
  if (packColumns) {
    const target = scratch.take('packed', plain.length).fill(0).subarray(0, bytes);
    packedBytes = await native().packPanel(plain.subarray(0, bytes), packColumns, target);
  }
  const data = packedBytes
    ? scratch.take('packed', storedBytes(packedBytes)).fill(0, packedBytes)
    : plain;
  const { chunkBytes } = chunkingOf(data.length);
  const checksums = await native().checksums(data, chunkBytes);
  return { data, chunkBytes, checksums, packed: packedBytes !== null };
}
