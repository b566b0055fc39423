import { ALIGNMENT, type LayerLayout } from '../addon';

/** A layer's layout as it is stored. Its extents number the drives by their place in `drives`. */
export interface LayerTable extends Omit<LayerLayout, 'files'> {
  drives: string[];
  /** With reordered experts: every chunk's checksum in the released order, for the revision. */
  releasedChecksums?: Uint32Array;
}

export interface Extent {
  driveId: string;
  first: number;
  count: number;
  /** In bytes. */
  offset: number;
}

/** One blob of a table, in a form that is handier than the engine's flat arrays. */
export interface StoredBlob {
  index: number;
  chunkBytes: number;
  /** Empty if the install has not reached it. */
  checksums: Uint32Array;
  releasedChecksums?: Uint32Array;
  extents: Extent[];
}

export type LayerContents = Pick<LayerTable, 'tensors' | 'experts'>;

export const EXTENT_WORDS = 5;
const WORD = 4;

type TableHeader = LayerContents & { drives: string[]; words: number[] };

export function bytesOf(words: Uint32Array): Uint8Array {
  return new Uint8Array(words.buffer, words.byteOffset, words.byteLength);
}

export function encodeTable(table: LayerTable): Buffer {
  const { blobs, checksums, extents, releasedChecksums, ...described } = table;
  const arrays = [blobs, checksums, extents, releasedChecksums].filter((array) => !!array);
  const header: TableHeader = { ...described, words: arrays.map(({ length }) => length) };
  const json = Buffer.from(JSON.stringify(header));
  return Buffer.concat([bytesOf(Uint32Array.of(json.length)), json, ...arrays.map(bytesOf)]);
}

/** `bytes` have passed their hash. */
export function decodeTable(bytes: Buffer): LayerTable {
  let offset = WORD + bytes.readUInt32LE();
  const { words, ...described } = JSON.parse(bytes.toString('utf8', WORD, offset)) as TableHeader;
  const [blobs, checksums, extents, releasedChecksums] = words.map((length) => {
    const array = new Uint32Array(length);
    bytesOf(array).set(bytes.subarray(offset, (offset += length * WORD)));
    return array;
  });
  return {
    ...described,
    blobs: blobs!,
    checksums: checksums!,
    extents: extents!,
    releasedChecksums,
  };
}

export function blobsOf(table: LayerTable): StoredBlob[] {
  const { blobs, checksums, releasedChecksums, extents, drives } = table;
  let chunk = 0;
  const stored = Array.from({ length: blobs.length / 2 }, (_, index): StoredBlob => {
    const own = [chunk, (chunk += blobs[2 * index + 1]!)];
    return {
      index,
      chunkBytes: blobs[2 * index]!,
      checksums: checksums.subarray(...own),
      releasedChecksums: releasedChecksums?.subarray(...own),
      extents: [],
    };
  });
  for (let at = 0; at < extents.length; at += EXTENT_WORDS) {
    stored[extents[at]!]!.extents.push({
      driveId: drives[extents[at + 1]!]!,
      first: extents[at + 2]!,
      count: extents[at + 3]!,
      offset: extents[at + 4]! * ALIGNMENT,
    });
  }
  return stored;
}

export function tableOf(
  contents: LayerContents,
  drives: string[],
  blobs: StoredBlob[],
): LayerTable {
  const extents = blobs.flatMap(({ index, extents }) =>
    extents.flatMap(({ driveId, first, count, offset }) => [
      index,
      drives.indexOf(driveId),
      first,
      count,
      offset / ALIGNMENT,
    ]),
  );
  return {
    drives,
    tensors: contents.tensors,
    experts: contents.experts,
    blobs: Uint32Array.from(blobs.flatMap((blob) => [blob.chunkBytes, blob.checksums.length])),
    checksums: Uint32Array.from(blobs.flatMap((blob) => [...blob.checksums])),
    extents: Uint32Array.from(extents),
    releasedChecksums: blobs.some((blob) => blob.releasedChecksums)
      ? Uint32Array.from(blobs.flatMap((blob) => [...(blob.releasedChecksums ?? blob.checksums)]))
      : undefined,
  };
}

export function blobLength({ chunkBytes, checksums }: StoredBlob): number {
  return chunkBytes * checksums.length;
}
