import type { Hash } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { stat, truncate } from 'node:fs/promises';
import { dirname } from 'node:path';
import { finished } from 'node:stream/promises';
import prettyBytes from 'pretty-bytes';
import { onDrive } from '../drives/errors';
import { startHash } from '../checkpoint/file-hash';
import type { Transfer } from '../checkpoint/source';
import type { HubFile } from './listing';
import { streamInParts } from './parts';
import type { RemoteFile, Sink } from './remote-file';

/** Damage in transit rarely repeats, and each try can download 16 GB, so there are few. */
const TRIES = 3;
/** Kimi K3's index, the largest file that is read into memory, is 60 MB. */
const MAX_IN_MEMORY_BYTES = 500e6;
const BUFFER_BYTES = 8 * 2 ** 20;

/** Repeats `fetchInto`, which feeds the hash all of the file, until the listed hash comes out. */
async function untilIntact(
  file: HubFile,
  fetchInto: (hash: Hash) => Promise<void>,
  discard?: () => Promise<void>,
): Promise<void> {
  for (let tries = 0; tries < TRIES; tries++) {
    const hash = startHash(file);
    await fetchInto(hash);
    if (hash.digest('hex') === file.hash.hex) return;
    await discard?.();
  }
  throw new Error(
    `${file.name} arrived damaged ${TRIES} times: it does not match the checksum that the Hub lists.`,
  );
}

export async function readWhole(remote: RemoteFile, transfer: Transfer): Promise<Buffer> {
  const { name, size } = remote.listed;
  if (size > MAX_IN_MEMORY_BYTES) {
    const limit = prettyBytes(MAX_IN_MEMORY_BYTES);
    throw new Error(`${name} is ${prettyBytes(size)}, over the limit of ${limit} for such a file.`);
  }
  const content = Buffer.alloc(size);
  await untilIntact(remote.listed, async (hash) => {
    await remote.fill(content, 0, transfer);
    hash.update(content);
  });
  return content;
}

/** Hashes what an earlier try left at `path`, and resolves to its length. */
async function hashExisting(
  path: string,
  limit: number,
  hash: Hash,
  signal: AbortSignal,
): Promise<number> {
  const { size } = existsSync(path) ? await stat(path) : { size: 0 };
  if (size > limit) await truncate(path);
  if (size > limit || size === 0) return 0;
  for await (const block of createReadStream(path, { signal, highWaterMark: BUFFER_BYTES })) {
    hash.update(block as Buffer);
  }
  return size;
}

/** The network does not wait for each small write, and what has arrived is kept even on failure. */
async function append(path: string, fill: (write: Sink) => Promise<void>): Promise<void> {
  const file = createWriteStream(path, { flags: 'a', highWaterMark: BUFFER_BYTES });
  const closed = finished(file);
  // A failed write is reported at the next wait.
  closed.catch(() => {});
  try {
    await fill(async (bytes) => {
      if (!file.write(bytes)) await Promise.race([once(file, 'drain'), closed]);
    });
  } finally {
    file.end();
    await closed;
  }
}

/** Leaves the whole file at `path`, going on from what is there. */
export function downloadWhole(remote: RemoteFile, path: string, transfer: Transfer): Promise<void> {
  const { size } = remote.listed;
  async function fetchRest(hash: Hash): Promise<void> {
    const start = await hashExisting(path, size, hash, transfer.signal);
    await append(path, (write) =>
      streamInParts(remote, { start, end: size }, transfer, (bytes) => {
        hash.update(bytes);
        return write(bytes);
      }),
    );
  }
  return onDrive(dirname(path), () => untilIntact(remote.listed, fetchRest, () => truncate(path)));
}
