import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { globby } from 'globby';
import { isBinaryFile } from 'isbinaryfile';
import { isFileOrKeptCopy } from '../../base/kept-copies';
import { reasonOf, Unreadable, type Document } from '../../documents/document';
import { conversionAdvice, formatOf } from '../../documents/formats';
import { startsAsBinary } from '../../documents/plain-text';
import { readDocumentFile } from '../../documents/read';
import { readsAsSource } from '../../protocol/batch';
import { checkJobBytes, checkRequestCount } from '../limits';
import { changedSince } from './git';
import { note, type Input, type InputItem, type Reading, type SourceOf } from './input';
import { partsOf } from './parts';
import { compileTemplate } from './template';
import { naming } from './text-file';

type FolderSource = SourceOf<'folder'>;
type Itemize = (name: string, file: string, document: Document) => InputItem[];

interface OpenFile {
  name: string;
  document: Document;
}

export const COLUMNS = ['path', 'lines'];
export const FOLDER_FIELDS = [...COLUMNS, 'content'];

export async function readFolder(
  source: FolderSource,
  output: string | undefined,
  reading: Reading,
): Promise<Input> {
  const itemize = itemizer(source, reading);
  const names = await keepChanged(source, await listFiles(source, output));
  const files = await openFiles(source, names, reading);

  async function* items(): AsyncGenerator<InputItem> {
    for await (const { name, document } of files) {
      yield* itemize(name, join(source.path, name), document);
    }
  }
  return { columns: COLUMNS, items: items() };
}

/** Reads the files one at a time, and notes those that it cannot as skipped. */
export async function openFiles(
  source: FolderSource,
  names: string[],
  { skipped, signal, asFirstRelease = false }: Reading,
): Promise<AsyncIterable<OpenFile>> {
  const asSource = asFirstRelease || readsAsSource(source);
  const options = { encoding: source.encoding, asSource, signal };
  const { kept, others } = await sortOut(source.path, names, asSource);

  async function* files(): AsyncGenerator<OpenFile> {
    for (const name of kept) {
      const file = join(source.path, name);
      try {
        if (asFirstRelease) await requireUtf8(file);
        yield { name, document: await readDocumentFile(file, options) };
      } catch (error) {
        signal?.throwIfAborted();
        note(skipped, `${name}: ${reasonOf(error)}`);
      }
    }
    // These come last, as a hundred pictures would hide the one scan.
    for (const line of others) note(skipped, line);
  }
  return files();
}

/** All the names, unless the source asks only for what has changed. */
export async function keepChanged(
  { path, since }: FolderSource,
  names: string[],
): Promise<string[]> {
  if (since === undefined) return names;
  const kept = names.filter(await changedSince(path, since));
  if (kept.length === 0) throw new Error(`No matching file in ${path} has changed since ${since}.`);
  return kept;
}

export async function readOneDocument(
  source: SourceOf<'document'>,
  reading: Reading,
): Promise<Input> {
  const { path } = source;
  const itemize = itemizer(source, reading);
  const document = await readDocumentFile(path, { signal: reading.signal }).catch(naming(path));
  return { columns: COLUMNS, items: itemize(basename(path), path, document) };
}

function itemizer(source: SourceOf<'folder' | 'document'>, { skipped }: Reading): Itemize {
  const fill = compileTemplate(source.template, FOLDER_FIELDS);
  return (name, file, document) => {
    const parts = partsOf(document, source.partCharacters);
    for (const reason of parts.length > 0 ? document.omissions : ['empty']) {
      note(skipped, `${name}: ${reason}`);
    }
    return parts.map(({ text, span, place }) => ({
      customId: parts.length > 1 ? `${name}:${span}` : name,
      origin: `${file}, ${place}`,
      cells: [name, span],
      prompt: fill([name, span, text]),
    }));
  };
}

/** `output` is left out, so that a job whose results go into its own folder stays the same job. */
export async function listFiles(
  { path, include, exclude }: FolderSource,
  output: string | undefined,
): Promise<string[]> {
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
    .filter((name) => !output || !isFileOrKeptCopy(join(path, name), output))
    .sort();
}

/** As in `.gitignore`, a pattern with no folder in it matches a file or folder anywhere. */
function atAnyDepth(pattern: string): string {
  const name = pattern.replace(/\/$/, '');
  return name.includes('/') || name.startsWith('!') ? name : `**/${name}{,/**}`;
}

/** Looks only at each file's size and first bytes, so that too large a folder is refused early. */
async function sortOut(
  folder: string,
  names: string[],
  asSource: boolean,
): Promise<{ kept: string[]; others: string[] }> {
  const kept: string[] = [];
  const others: string[] = [];
  let bytes = 0;
  for (const name of names) {
    try {
      bytes += await textBytes(join(folder, name), asSource);
      kept.push(name);
    } catch (error) {
      others.push(`${name}: ${reasonOf(error)}`);
    }
    checkRequestCount(kept.length, folder);
    checkJobBytes(bytes, `The text in ${folder}`);
  }
  return { kept, others };
}

/** A document's size says little of its text, which is counted once it is read. */
async function textBytes(file: string, asSource: boolean): Promise<number> {
  const found = await stat(file);
  const advice = asSource ? undefined : conversionAdvice(file);
  if (found.isDirectory()) throw new Unreadable('a link to a folder');
  if (!found.isFile()) throw new Unreadable('not a file');
  if (formatOf(file) && !asSource) return 0;
  if (!(await startsAsBinary(file))) return found.size;
  throw new Unreadable(advice ?? (formatOf(file) ? 'a document, not source' : 'binary'));
}

async function requireUtf8(file: string): Promise<void> {
  const plain = !(await isBinaryFile(file)) && isUtf8(await readFile(file));
  if (!plain) throw new Unreadable('not UTF-8 text');
}
