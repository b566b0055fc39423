import { createHash, type Hash } from 'node:crypto';

/** The Hub knows large files by their SHA-256, and the rest by Git's hash of them. */
export interface FileHash {
  kind: 'sha256' | 'git-blob';
  hex: string;
}

/** Ready to be given a file of `size` bytes. */
export function startHash({ hash, size }: { hash: FileHash; size: number }): Hash {
  return hash.kind === 'sha256'
    ? createHash('sha256')
    : createHash('sha1').update(`blob ${size}\0`);
}
