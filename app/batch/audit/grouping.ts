import { createHash } from 'node:crypto';
import { posix } from 'node:path';

export const GROUP_FILES = 6;
const HASH_BITS = 32;

/**
 * Groups files of one folder, keeping `a.c`, `a.h` and `a_test.c` together. A crowded folder is
 * halved by the bits of its names' hashes. Filling groups in order would instead move every later
 * file when one is added, and none of their answers could be reused.
 */
export function groupFiles(names: string[]): string[][] {
  const folders = new Map<string, string[]>();
  for (const name of names) {
    const folder = posix.dirname(name);
    if (!folders.has(folder)) folders.set(folder, []);
    folders.get(folder)!.push(name);
  }
  const hashes = new Map(names.map((name) => [name, stemHash(name)]));

  function divide(files: string[], bit: number): string[][] {
    if (files.length <= GROUP_FILES) return files.length > 0 ? [files] : [];
    if (bit === HASH_BITS) return files.map((name) => [name]);
    const half = (value: number): string[] =>
      files.filter((name) => ((hashes.get(name)! >>> bit) & 1) === value);
    return [...divide(half(0), bit + 1), ...divide(half(1), bit + 1)];
  }
  return [...folders.values()].flatMap((files) => divide(files, 0));
}

function stemHash(name: string): number {
  const stem = posix.basename(name).replace(/^test_|(_test)?\..*$/g, '');
  return createHash('sha256').update(stem).digest().readUInt32BE();
}
