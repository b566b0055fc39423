import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { sha256 } from '../../base/files';

/** The hash of every file under a folder, by its path from there. */
export function treeOf(folder: string): Record<string, string> {
  const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((p) => [relative(folder, p), sha256(readFileSync(p))]));
}

/** As `cp -a` would. */
export function copyTree(folder: string, to = `${folder} copy`) {
  cpSync(folder, to, { recursive: true, preserveTimestamps: true });
  return to;
}
