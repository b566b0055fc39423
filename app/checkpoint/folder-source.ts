import { createReadStream, existsSync } from 'node:fs';
import { open, readdir, readFile, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { onDrive } from '../drives/errors';
import { readFully } from '../base/files';
import { refuseFile } from './conversions';
import { findHash, requireIntact, type KeptHash, type Pieces } from './folder-hashes';
import type { CheckpointSource } from './source';

const LFS_POINTER = { start: 'version https://git-lfs.github.com/spec/', maxBytes: 1024 };
/** Hashed in a few milliseconds, during which the services wait. */
const PIECE_BYTES = 4 * 2 ** 20;

/** A repository in the Hub's cache keeps its files in the snapshot that `refs/main` names. */
async function checkpointFolder(folder: string): Promise<string> {
  const reference = join(folder, 'refs', 'main');
  if (!existsSync(reference)) return folder;
  return join(folder, 'snapshots', (await readFile(reference, 'utf8')).trim());
}

async function listFiles(folder: string): Promise<Map<string, number>> {
  await refuseFile(folder);
  const files = new Map<string, number>();
  for (const name of await readdir(folder)) {
    // A link whose target is gone is a missing file, which matters only if it is needed.
    const status = await stat(join(folder, name)).catch(() => undefined);
    if (status?.isFile()) files.set(name, status.size);
  }
  return files;
}

export async function openFolderSource(path: string): Promise<CheckpointSource> {
  const folder = await checkpointFolder(resolve(path));
  const files = await onDrive(folder, () => listFiles(folder));
  const hashes = new Map<string, KeptHash>();
  for (const name of files.keys()) {
    const kept = await findHash(folder, name);
    if (kept) hashes.set(name, kept);
  }

  async function check(name: string, read: (path: string) => Pieces): Promise<void> {
    const [kept, path] = [hashes.get(name), join(folder, name)];
    if (kept) await requireIntact({ ...kept, path, size: files.get(name)! }, read(path));
  }

  async function refusePointer(name: string): Promise<void> {
    if ((files.get(name) ?? Infinity) > LFS_POINTER.maxBytes) return;
    if ((await readFile(join(folder, name), 'utf8')).startsWith(LFS_POINTER.start)) {
      throw new Error(
        `${name} is a Git LFS pointer, not the file itself. Run "git lfs pull" in ${folder}.`,
      );
    }
  }

  return {
    origin: { kind: 'folder', folder },
    files,
    unhashed: new Set([...files.keys()].filter((name) => !hashes.has(name))),
    check: (name, signal) =>
      check(name, (path) => createReadStream(path, { signal, highWaterMark: PIECE_BYTES })),
    read: (name, signal) =>
      onDrive(join(folder, name), async () => {
        await refusePointer(name);
        const content = await readFile(join(folder, name), { signal });
        await check(name, () => [content]);
        return content;
      }),
    readRange: (name, offset, target, signal) =>
      onDrive(join(folder, name), async () => {
        signal.throwIfAborted();
        await refusePointer(name);
        const file = await open(join(folder, name));
        await readFully(file, name, offset, target).finally(() => file.close());
      }),
  };
}
