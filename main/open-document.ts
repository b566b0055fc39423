import { shell } from 'electron';
import { realpath, stat } from 'node:fs/promises';

/** Opening a script, an app or a page could run it, so any other kind is only shown in its folder. */
const OPENED = /\.(pdf|docx|xlsx|txt|md|markdown|csv|tsv|rtf)$/i;

export async function openDocument(path: string): Promise<void> {
  const real = await realpath(path).catch((cause: unknown) => {
    throw new Error(`${path} is not there now. If it is on a drive, plug that in.`, { cause });
  });
  if (!OPENED.test(real) || !(await stat(real)).isFile()) return shell.showItemInFolder(path);
  const failure = await shell.openPath(real);
  if (failure) throw new Error(`${path} could not be opened: ${failure}`);
}
