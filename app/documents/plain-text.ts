import { isAscii, isUtf8 } from 'node:buffer';
import { open } from 'node:fs/promises';
import { isBinaryFileSync } from 'isbinaryfile';
import { Unreadable } from './document';

export const ENCODING_ADVICE = 'Choose its encoding (--encoding), or save it as UTF-8';
const TAB = 9;
/** UTF-16 without its mark can pass for UTF-8, but has zeros from the start. */
const OPENING_CHARACTERS = 16;
const SNIFFED_BYTES = 1024;

/** The library alone takes text in most older encodings for binary. */
export function isBinary(bytes: Buffer): boolean {
  const head = bytes.subarray(0, SNIFFED_BYTES);
  return isBinaryFileSync(head) && (head.some((byte) => byte < TAB) || head.indexOf('%PDF-') === 0);
}

export async function startsAsBinary(path: string): Promise<boolean> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(SNIFFED_BYTES) });
    return isBinary(buffer.subarray(0, bytesRead));
  } finally {
    await file.close();
  }
}

function encodingOf(bytes: Uint8Array, label: string): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf-16be';
  return isUtf8(bytes) && !isAscii(bytes) ? 'utf-8' : label;
}

/**
 * The text, without a byte-order mark and with `\n` ending its lines. `label` is the encoding of
 * what is neither UTF-8 nor marked as UTF-16, so that one folder may hold all three.
 */
export function decodeText(bytes: Uint8Array, label = 'UTF-8'): string {
  const encoding = encodingOf(bytes, label);
  const decoder = new TextDecoder(encoding, { fatal: true });
  const misfit = `not ${encoding} text. ${ENCODING_ADVICE}`;
  let text: string;
  try {
    // Unless it streams, Node 20 reads Windows-1252 as Latin-1, which has no € or curly quotes.
    text = decoder.decode(bytes, { stream: decoder.encoding !== 'utf-8' }) + decoder.decode();
  } catch (cause) {
    throw new Unreadable(misfit, { cause });
  }
  if (text.slice(0, OPENING_CHARACTERS).includes('\0')) throw new Unreadable(misfit);
  return text.replace(/\r\n?/g, '\n');
}
