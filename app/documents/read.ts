import { readFile, stat } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import { sumBy } from '../base/numbers';
import { OverLimit, TaskThread } from '../base/task-thread';
import { errorMessage } from '../protocol/messages';
import { Unreadable, type Document } from './document';
import type * as Tasks from './documents.worker';
import { conversionAdvice, formatOf } from './formats';
import { checkFileBytes, DOCUMENT_LIMITS } from './limits';
import { decodeText, isBinary } from './plain-text';
import type { Sheet } from './workbook';

export interface ReadOptions {
  /** Of text that is neither UTF-8 nor marked as UTF-16. */
  encoding?: string;
  /** Takes every file for plain text, so that HTML keeps its markup. */
  asSource?: boolean;
  signal?: AbortSignal;
}

const { seconds, heapMegabytes } = DOCUMENT_LIMITS;
const thread = new TaskThread<typeof Tasks>('documents', { seconds, heapMegabytes });

/** The New job form checks its input again at every edit. Sizes are in characters. */
const recent = new LRUCache<string, Document | Unreadable>({
  maxSize: 50_000_000,
  sizeCalculation: (outcome) =>
    outcome instanceof Unreadable ? 1000 : sumBy(outcome.sections, ({ text }) => text.length + 100),
  ttl: 5 * 60_000,
  ttlAutopurge: true,
  updateAgeOnGet: true,
});

async function reasoned<Result>(task: Promise<Result>, signal?: AbortSignal): Promise<Result> {
  try {
    return await task;
  } catch (cause) {
    signal?.throwIfAborted();
    const reason = cause instanceof OverLimit ? `reading it ${cause.message}` : errorMessage(cause);
    throw new Unreadable(reason, { cause });
  }
}

/** Goes by the file's name. Throws `Unreadable` with the reason why it gives no text. */
export async function readDocument(
  name: string,
  bytes: Buffer,
  { encoding, asSource, signal }: ReadOptions = {},
): Promise<Document> {
  checkFileBytes(bytes.length);
  const format = asSource ? undefined : formatOf(name);
  if (format && bytes.length === 0) throw new Unreadable('empty');
  if (format) return reasoned(thread.run('document', { format, bytes, encoding }, signal), signal);
  if (isBinary(bytes)) throw new Unreadable(conversionAdvice(name) ?? 'binary');
  const text = decodeText(bytes, encoding);
  return { sections: [{ page: null, heading: null, text }], omissions: [] };
}

/** As `readDocument`. A document that was read lately and has not changed is not read again. */
export async function readDocumentFile(path: string, options: ReadOptions = {}): Promise<Document> {
  const { size, mtimeMs, ctimeMs } = await stat(path);
  checkFileBytes(size);
  const read = async (): Promise<Document> => readDocument(path, await readFile(path), options);
  if (options.asSource || !formatOf(path)) return read();
  const key = JSON.stringify([path, size, mtimeMs, ctimeMs, options.encoding]);
  const outcome =
    recent.get(key) ??
    (await read().catch((error: unknown) => {
      if (error instanceof Unreadable) return error;
      throw error;
    }));
  recent.set(key, outcome);
  if (outcome instanceof Unreadable) throw outcome;
  return outcome;
}

/** A workbook as tables. */
export async function readSheets(path: string, signal?: AbortSignal): Promise<Sheet[]> {
  checkFileBytes((await stat(path)).size);
  return reasoned(thread.run('sheets', await readFile(path), signal), signal);
}

/** Turns a JSON array into JSON Lines. */
export function arrayToLines(text: string, signal?: AbortSignal): Promise<string> {
  return reasoned(thread.run('jsonLines', text, signal), signal);
}
