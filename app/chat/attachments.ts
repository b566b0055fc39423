import { documentText, Unreadable } from '../documents/document';
import { formatOf } from '../documents/formats';
import { ENCODING_ADVICE } from '../documents/plain-text';
import { readDocument, type ReadOptions } from '../documents/read';
import { CHAT_LIMITS, type ReadFile } from '../protocol/chat';

/** A file as a message holds it, or null if its encoding has to be chosen. Errors and notes name it. */
export async function readFileToAttach(
  name: string,
  bytes: Buffer,
  options: ReadOptions = {},
): Promise<ReadFile | null> {
  const document = await readDocument(name, bytes, options).catch((cause: unknown) => {
    if (!(cause instanceof Unreadable)) throw cause;
    if (cause.message.includes(ENCODING_ADVICE)) return null;
    throw new Error(`${name} can't be attached: ${cause.message}.`, { cause });
  });
  if (!document) return null;
  const text = documentText(document);
  if (text.length > CHAT_LIMITS.attachmentBytes) {
    const limit = CHAT_LIMITS.attachmentBytes.toLocaleString('en');
    throw new Error(`${name} has over ${limit} characters. Put it in a collection, or make a job.`);
  }
  const notes = document.omissions.map((omission) => `Skipped in ${name}: ${omission}.`);
  if (formatOf(name) === 'html') {
    notes.push(`${name} is attached without its markup. To attach its source, name it .txt.`);
  }
  return { attachment: { name, text }, notes };
}
