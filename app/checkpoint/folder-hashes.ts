import { readFile, readlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { startHash, type FileHash } from './file-hash';

/** A file's hash, as the Hub's own client left it beside the file. */
export interface KeptHash {
  hash: FileHash;
  /** What a user who changed the file on purpose can do, so that it is no longer checked. */
  waiver: string;
}

export type Pieces = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

function parseHash(text = ''): FileHash | undefined {
  const hex = text.trim().toLowerCase();
  if (/^[0-9a-f]{64}$/.test(hex)) return { kind: 'sha256', hex };
  return /^[0-9a-f]{40}$/.test(hex) ? { kind: 'git-blob', hex } : undefined;
}

/** `hf download --local-dir` notes a commit, the hash and a time, a line each. */
async function fromMetadata(folder: string, name: string): Promise<KeptHash | undefined> {
  const path = join(folder, '.cache', 'huggingface', 'download', `${name}.metadata`);
  const hash = parseHash((await readFile(path, 'utf8').catch(() => '')).split('\n')[1]);
  return hash && { hash, waiver: `delete ${path}` };
}

/** In the Hub's cache, a file is a link to a blob that is named by its hash. */
async function fromLink(folder: string, name: string): Promise<KeptHash | undefined> {
  const target = await readlink(join(folder, name)).catch(() => '');
  const hash = basename(dirname(target)) === 'blobs' ? parseHash(basename(target)) : undefined;
  return hash && { hash, waiver: 'put a copy of it in the place of the link' };
}

export async function findHash(folder: string, name: string): Promise<KeptHash | undefined> {
  return (await fromMetadata(folder, name)) ?? fromLink(folder, name);
}

export async function requireIntact(
  file: KeptHash & { path: string; size: number },
  content: Pieces,
): Promise<void> {
  const found = startHash(file);
  for await (const piece of content) found.update(piece);
  if (found.digest('hex') === file.hash.hex) return;
  throw new Error(
    `${file.path} is damaged: it does not match the hash that was downloaded with it. ` +
      `Delete it and download it again. If you changed it on purpose, ${file.waiver}.`,
  );
}
