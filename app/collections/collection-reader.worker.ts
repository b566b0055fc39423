// Touches only the user's folder, never an index, so this thread may be stopped at any moment.
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { sha256 } from '../base/files';
import { sumBy } from '../base/numbers';
import { documentText, reasonOf, Unreadable, type Document } from '../documents/document';
import { conversionAdvice, formatOf } from '../documents/formats';
import { checkFileBytes } from '../documents/limits';
import { ENCODING_ADVICE, startsAsBinary } from '../documents/plain-text';
import { readDocument } from '../documents/read';
import { COLLECTION_LIMITS } from '../protocol/collections';
import { findChanges, type FolderChanges, type KnownFolder, type ListedFile } from './folder';
import type { FileReading } from './index/files';
import { indexedPassages } from './index/passages';

/** A kill loses no more work than this. */
const BATCH_MS = 500;

export function changes(input: {
  folder: string;
  known: KnownFolder;
  home: string;
}): FolderChanges {
  return findChanges(input.folder, input.known, input.home);
}

async function documentAt(path: string): Promise<Document> {
  if (!formatOf(path) && (await startsAsBinary(path))) {
    throw new Unreadable(conversionAdvice(path) ?? 'binary');
  }
  checkFileBytes((await stat(path)).size);
  const document = await readDocument(path, await readFile(path));
  const limit = COLLECTION_LIMITS.documentCharacters;
  if (sumBy(document.sections, ({ text }) => text.length) > limit) {
    throw new Unreadable(`over ${limit.toLocaleString('en')} characters`);
  }
  return document;
}

async function readOne(folder: string, file: ListedFile): Promise<FileReading> {
  try {
    const document = await documentAt(join(folder, file.path));
    const passages = indexedPassages(file.path, document.sections);
    const skipped = passages.length > 0 ? document.omissions.join('; ') : 'empty';
    return { ...file, skipped, content: { hash: sha256(documentText(document)), passages } };
  } catch (error) {
    const skipped = reasonOf(error).replace(ENCODING_ADVICE, 'Save it as UTF-8');
    // A fault of the drive may pass without the file changing, so that file is tried every time.
    return { ...file, stamp: error instanceof Unreadable ? file.stamp : '', skipped };
  }
}

/** Reads the first of the files, for about half a second. */
export async function read(input: { folder: string; files: ListedFile[] }): Promise<FileReading[]> {
  const end = performance.now() + BATCH_MS;
  const readings: FileReading[] = [];
  for (const file of input.files) {
    readings.push(await readOne(input.folder, file));
    if (performance.now() > end) break;
  }
  return readings;
}
