import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { globby } from 'globby';
import { isBinaryFile } from 'isbinaryfile';
import { isFileOrKeptCopy } from '../../base/kept-copies';
import type { Source } from '../../protocol/batch';
import { checkJobBytes, checkRequestCount } from '../limits';
import { note, type Findings, type Input, type InputItem } from './input';
import { splitOnLines } from './split';
import { compileTemplate } from './template';
import { readText } from './text-file';

type FolderSource = Extract<Source, { kind: 'folder' }>;
type Skip = (name: string, reason: string) => void;

export const FOLDER_FIELDS = ['path', 'lines', 'content'];

/** `output` is left out, so that a job whose results go into its own folder stays the same job. */
export async function readFolder(
  source: FolderSource,
  output: string | undefined,
  { skipped }: Findings,
): Promise<Input> {
  const fill = compileTemplate(source.template, FOLDER_FIELDS);
  const skip: Skip = (name, reason) => note(skipped, `${name}: ${reason}`);
  const matches = (await listFiles(source)).filter(
    (name) => !output || !isFileOrKeptCopy(join(source.path, name), output),
  );
  const names = await keepText(source.path, matches, skip);

  async function* items(): AsyncGenerator<InputItem> {
    for (const name of names) {
      const file = join(source.path, name);
      const text = await readText(file).catch((error: Error) => skip(name, unreadable(error)));
      if (text === undefined) continue;
      if (!text.trim()) skip(name, 'empty');
      const parts = [...splitOnLines(text.trimEnd(), source.partCharacters)];
      for (const { text: content, firstLine, lastLine } of parts) {
        const cells = [name, `${firstLine}-${lastLine}`];
        const customId = parts.length > 1 ? cells.join(':') : name;
        const origin = `${file}, line ${firstLine}`;
        yield { customId, origin, cells, prompt: fill([...cells, content]) };
      }
    }
  }
  return { columns: ['path', 'lines'], items: items() };
}

async function listFiles({ path, include, exclude }: FolderSource): Promise<string[]> {
  const entries = await globby(include.length > 0 ? include.map(atAnyDepth) : '**', {
    cwd: path,
    ignore: exclude.map(atAnyDepth),
    gitignore: true,
    caseSensitiveMatch: false,
    // A link to a folder can loop or lead out of the one that was chosen.
    followSymbolicLinks: false,
    onlyFiles: false,
    objectMode: true,
  });
  return entries
    .filter(({ dirent }) => !dirent.isDirectory())
    .map((entry) => entry.path)
    .sort();
}

/** As in `.gitignore`, a pattern with no folder in it matches a file or folder anywhere. */
function atAnyDepth(pattern: string): string {
  const name = pattern.replace(/\/$/, '');
  return name.includes('/') || name.startsWith('!') ? name : `**/${name}{,/**}`;
}

/** Looks only at each file's size and first bytes, so that too large a folder is refused early. */
async function keepText(folder: string, names: string[], skip: Skip): Promise<string[]> {
  const kept: string[] = [];
  let bytes = 0;
  for (const name of names) {
    const file = join(folder, name);
    try {
      const found = await stat(file);
      if (!found.isFile()) skip(name, found.isDirectory() ? 'a link to a folder' : 'not a file');
      else if (await isBinaryFile(file)) skip(name, 'binary');
      else {
        kept.push(name);
        bytes += found.size;
      }
    } catch (error) {
      skip(name, unreadable(error as Error));
    }
    checkRequestCount(kept.length, folder);
    checkJobBytes(bytes, `The text in ${folder}`);
  }
  return kept;
}

function unreadable({ code }: NodeJS.ErrnoException): string {
  return code ? `cannot be read (${code})` : 'not UTF-8 text';
}
