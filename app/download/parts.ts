import { range } from '../base/numbers';
import { inParallel } from '../base/parallel';
import type { Transfer } from '../checkpoint/source';
import type { ByteRange, RemoteFile, Sink } from './remote-file';

/** One connection seldom fills a fast line. */
const CONNECTIONS = 4;
/** Each connection holds one part in memory until those before it are written. */
export const PART_BYTES = 16 * 2 ** 20;

/** Like `remote.stream`, over several connections at once. `sink` still gets the bytes in order. */
export async function streamInParts(
  remote: RemoteFile,
  { start, end }: ByteRange,
  transfer: Transfer,
  sink: Sink,
): Promise<void> {
  // The first part comes alone: a server that ignores ranges would start every part at byte 0.
  const rest = Math.min(end, start + PART_BYTES);
  await remote.stream({ start, end: rest }, transfer, sink);
  if (remote.ignoresRanges) return remote.stream({ start: rest, end }, transfer, sink);

  const ended = new AbortController();
  const shared = { ...transfer, signal: AbortSignal.any([transfer.signal, ended.signal]) };
  let written: Promise<void> = Promise.resolve();
  function fetchPart(index: number): Promise<void> {
    const offset = rest + index * PART_BYTES;
    const part = Buffer.allocUnsafe(Math.min(PART_BYTES, end - offset));
    written = Promise.all([written, remote.fill(part, offset, shared)]).then(() => sink(part));
    return written;
  }
  try {
    await inParallel(range(Math.ceil((end - rest) / PART_BYTES)), fetchPart, CONNECTIONS);
  } finally {
    // After a failure, the parts behind it are still arriving.
    ended.abort();
  }
}
