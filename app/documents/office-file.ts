import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { fromBufferPromise } from 'yauzl';
import { Unreadable } from './document';
import { checkUnpackedBytes } from './limits';

/** How Office's older container begins, in which it still keeps a file that has a password. */
const COMPOUND_FILE = 'd0cf11e0';

/**
 * Checks the size and checksum of every part of a Word or Excel file, which is a zip archive, before
 * a library unpacks it without a limit. Returns the text of the parts whose names match `wanted`.
 */
export async function checkOfficeFile(
  bytes: Buffer,
  wanted?: RegExp,
): Promise<Map<string, string>> {
  if (bytes.toString('hex', 0, 4) === COMPOUND_FILE) {
    const locked = bytes.includes('EncryptedPackage', 0, 'utf16le');
    throw new Unreadable(locked ? 'locked by a password' : 'in an older format. Save it again');
  }
  const archive = await fromBufferPromise(bytes);
  const parts = new Map<string, string>();
  let unpacked = 0;
  for await (const entry of archive.eachEntry()) {
    // The stream fails as soon as it passes this size.
    checkUnpackedBytes((unpacked += entry.uncompressedSize));
    const content = await buffer(await archive.openReadStreamPromise(entry));
    if (crc32(content) !== entry.crc32) throw new Error(`${entry.fileName} fails its checksum`);
    if (wanted?.test(entry.fileName)) parts.set(entry.fileName, content.toString());
  }
  return parts;
}
