import { documentText, Unreadable } from '../documents/document';
import { formatOf } from '../documents/formats';
import { ENCODING_ADVICE } from '../documents/plain-text';
import { readDocument } from '../documents/read';
import { CHAT_LIMITS, type ReadFile } from '../protocol/chat';

/** A file as a message holds it. Each error and note names the file. */
export async function readFileToAttach(
  name: string,
  bytes: Buffer,
  signal?: AbortSignal,
): Promise<ReadFile> {
  const document = await readDocument(name, bytes, { signal }).catch((cause: unknown) => {
    if (!(cause instanceof Unreadable)) throw cause;
    // Only a job offers a choice of encoding.
    const reason = cause.message.replace(ENCODING_ADVICE, 'Save it as UTF-8');
    throw new Error(`${name} can't be attached: ${reason}.`, { cause });
  });
  const text = documentText(document);
  if (text.length > CHAT_LIMITS.attachmentBytes) {
    const limit = CHAT_LIMITS.attachmentBytes.toLocaleString('en');
    throw new Error(`${name} has over ${limit} characters. Make a job, which reads it in parts.`);
  }
  const notes = document.omissions.map((omission) => `Skipped in ${name}: ${omission}.`);
  if (formatOf(name) === 'html') {
    notes.push(`${name} is attached without its markup. To attach its source, name it .txt.`);
  }
  return { attachment: { name, text }, notes };
}
