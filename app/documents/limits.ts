import prettyBytes from 'pretty-bytes';
import { Unreadable } from './document';

/** For each file. */
export const DOCUMENT_LIMITS = {
  fileBytes: 200_000_000,
  unpackedBytes: 400_000_000,
  pages: 5000,
  seconds: 120,
  heapMegabytes: 2000,
};

export function checkFileBytes(bytes: number): void {
  const { fileBytes } = DOCUMENT_LIMITS;
  if (bytes > fileBytes) throw new Unreadable(`over ${prettyBytes(fileBytes)}`);
}

export function checkUnpackedBytes(bytes: number): void {
  const { unpackedBytes } = DOCUMENT_LIMITS;
  if (bytes > unpackedBytes) throw new Unreadable(`over ${prettyBytes(unpackedBytes)} unpacked`);
}
