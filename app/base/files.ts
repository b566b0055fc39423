import { createHash } from 'node:crypto';
import { open, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';

export function sha256(data: Uint8Array | string): string {
  return createHash('sha256').update(data).digest('hex');
}

/** Puts its own hash on the line before `body`. */
export function seal(body: Uint8Array): Buffer {
  return Buffer.concat([Buffer.from(`${sha256(body)}\n`), body]);
}

/** Undefined if it is damaged. */
export function unseal(sealed: Buffer): Buffer | undefined {
  const lineEnd = sealed.indexOf('\n');
  const body = sealed.subarray(lineEnd + 1);
  return sealed.toString('latin1', 0, lineEnd) === sha256(body) ? body : undefined;
}

export async function readFully(
  file: FileHandle,
  name: string,
  offset: number,
  target: Uint8Array,
): Promise<void> {
  for (let done = 0; done < target.length;) {
    const { bytesRead } = await file.read(target, done, target.length - done, offset + done);
    if (bytesRead === 0) throw new Error(`${name} is cut short before byte ${offset + done}.`);
    done += bytesRead;
  }
}

/** A write to a nearly full drive stops short without an error; the next one reports it. */
export async function writeFully(
  file: FileHandle,
  offset: number,
  data: Uint8Array,
): Promise<void> {
  for (let done = 0; done < data.length;) {
    done += (await file.write(data, done, data.length - done, offset + done)).bytesWritten;
  }
}

export async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder);
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Each file is replaced whole or not at all, and all survive a power cut once this resolves. */
export async function writeDurably(
  folder: string,
  files: Iterable<[string, Buffer]>,
): Promise<void> {
  for (const [name, content] of files) await writeFileAtomic(join(folder, name), content);
  await syncFolder(folder);
}
