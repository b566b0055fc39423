import { constants, existsSync, statSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';

/** Whether writing at `path` would lose anything. A pipe or a device holds nothing. */
export function holdsData(path: string): boolean {
  const status = existsSync(path) ? statSync(path) : undefined;
  return status !== undefined && status.isFile() && status.size > 0;
}

/** Copies a file to the first free name of `NAME.bak`, `NAME.2.bak` and so on, and returns that. */
export async function keepCopy(path: string): Promise<string> {
  for (let number = 1; ; number++) {
    const copy = number === 1 ? `${path}.bak` : `${path}.${number}.bak`;
    try {
      await copyFile(path, copy, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
      return copy;
    } catch (cause) {
      const { code } = cause as NodeJS.ErrnoException;
      if (code === 'EEXIST') continue;
      throw new Error(`Cannot keep a copy of ${path} before replacing it: ${code}.`, { cause });
    }
  }
}

export function isFileOrKeptCopy(candidate: string, path: string): boolean {
  return candidate.startsWith(path) && /^((\.\d+)?\.bak)?$/.test(candidate.slice(path.length));
}
