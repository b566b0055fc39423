import { CHAT_LIMITS, type ReadFile } from '../../app/protocol/chat';
import { client } from '../shared/client';
import { formatBytes } from '../shared/format';

export const ATTACHMENT_RULE = `Up to ${CHAT_LIMITS.attachments} PDF, Word, Excel, text or code files`;

export interface EncodedFile {
  name: string;
  base64: string;
}

interface Readings {
  read: ReadFile[];
  /** Text whose encoding the user has to choose. */
  undecoded: EncodedFile[];
  problems: string[];
}

/** Reads the files that can join a message which has `attached` already, and says why others can't. */
export async function readAttachments(files: File[], attached: number): Promise<Readings> {
  if (attached + files.length > CHAT_LIMITS.attachments) {
    const problem = `A message takes up to ${CHAT_LIMITS.attachments} files, not ${attached + files.length}. For a whole folder, make a job.`;
    return { read: [], undecoded: [], problems: [problem] };
  }
  const results = await Promise.allSettled(files.map(readAttachment));
  const outcomes = results.flatMap((result) =>
    result.status === 'fulfilled' ? [result.value] : [],
  );
  return {
    read: outcomes.filter((outcome) => 'attachment' in outcome),
    undecoded: outcomes.filter((outcome) => 'base64' in outcome),
    problems: results.flatMap((result) =>
      result.status === 'rejected' ? [(result.reason as Error).message] : [],
    ),
  };
}

async function readAttachment(file: File): Promise<ReadFile | EncodedFile> {
  const { name, size } = file;
  if (size > CHAT_LIMITS.fileBytes) {
    throw new Error(
      `${name} is ${formatBytes(size)}. A file can be up to ${formatBytes(CHAT_LIMITS.fileBytes)}.`,
    );
  }
  const encoded = { name, base64: await base64Of(file) };
  return (await client.call('chat.readFile', encoded)) ?? encoded;
}

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split(',')[1] ?? '');
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}
