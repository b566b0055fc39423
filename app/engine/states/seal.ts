import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';

/** With a byte more for each token, this is well over the checksums: they take four bytes a page. */
const TAIL_BYTES = 4096;

/**
 * Tells one state's file from another without reading its gigabytes. A file ends with the checksums
 * of all its parts, and the engine checks the parts against those as it loads them.
 */
export async function sealOf(path: string, tokens: number): Promise<string> {
  const start = Math.max(0, (await stat(path)).size - TAIL_BYTES - tokens);
  const hash = createHash('sha256');
  for await (const bytes of createReadStream(path, { start })) hash.update(bytes as Buffer);
  return hash.digest('hex');
}
