import { constants, createInflate } from 'node:zlib';
import { Unreadable } from './document';
import { checkUnpackedBytes } from './limits';

/** Holds the description of nearly any stream. */
const DICTIONARY_BYTES = 1000;
const CHUNK_BYTES = 262_144;

/**
 * PDF.js unpacks without a limit, into memory that a thread's limit does not cover. So this counts
 * the deflated streams first, apart from pictures, which are never unpacked. It can't see into an
 * encrypted file, which only the limit on time stops.
 */
export async function checkPdfSize(bytes: Buffer): Promise<void> {
  let unpacked = 0;
  for (let end = 0, start; (start = bytes.indexOf('stream', end)) >= 0; end += 'endstream'.length) {
    end = bytes.indexOf('endstream', start);
    if (end < 0) end = bytes.length;
    const before = bytes.toString('latin1', Math.max(0, start - DICTIONARY_BYTES), start);
    if (/\/Subtype\s*\/Image/.test(before.slice(before.lastIndexOf(' obj') + 1))) continue;
    const inflate = createInflate({ chunkSize: CHUNK_BYTES, finishFlush: constants.Z_SYNC_FLUSH });
    inflate.end(bytes.subarray(bytes.indexOf('\n', start) + 1, end));
    try {
      for await (const chunk of inflate) checkUnpackedBytes((unpacked += (chunk as Buffer).length));
    } catch (error) {
      // Any other error only shows that this stream is not deflated.
      if (error instanceof Unreadable) throw error;
    }
  }
}
