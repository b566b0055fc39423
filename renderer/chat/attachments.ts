import { CHAT_LIMITS, type ReadFile } from '../../app/protocol/chat';
import { client } from '../shared/client';
import { formatBytes } from '../shared/format';

export const ATTACHMENT_RULE = `Up to ${CHAT_LIMITS.attachments} PDF, Word, Excel, text or code files`;

/** Reads the files that can join a message which has `attached` already, and says why others can't. */
export async function readAttachments(
  files: File[],
  attached: number,
): Promise<{ read: ReadFile[]; problems: string[] }> {
  if (attached + files.length > CHAT_LIMITS.attachments) {
    const problem = `A message takes up to ${CHAT_LIMITS.attachments} files, not ${attached + files.length}. For a whole folder, make a job.`;
    return { read: [], problems: [problem] };
  }
  const results = await Promise.allSettled(files.map(readAttachment));
  return {
    read: results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : [])),
    problems: results.flatMap((result) =>
      result.status === 'rejected' ? [(result.reason as Error).message] : [],
    ),
  };
}

async function readAttachment(file: File): Promise<ReadFile> {
  const { name, size } = file;
  if (size > CHAT_LIMITS.fileBytes) {
    throw new Error(
      `${name} is ${formatBytes(size)}. A file can be up to ${formatBytes(CHAT_LIMITS.fileBytes)}.`,
    );
  }
  return client.call('chat.readFile', { name, base64: await base64Of(file) });
}

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split(',')[1] ?? '');
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}
