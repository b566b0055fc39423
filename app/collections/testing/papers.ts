import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pdfFile, wordFile } from '../../documents/testing/files';
import type { Client } from '../../protocol/client';

export const QUESTION = 'What is the deductible for flood damage?';
export const ANSWERING_TEXT = 'The deductible for flood damage is $25,000.';

const SUBJECTS = ['garden', 'bicycle', 'piano', 'passport', 'recipe', 'holiday', 'dentist'];

export function writeFiles(folder: string, files: Record<string, string | Buffer>): string {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Thirty documents. Page 3 of `home/policy.pdf` answers the question. */
export function writePapers(folder: string): string {
  const notes = Array.from({ length: 28 }, (_, at) => {
    const subject = SUBJECTS[at % SUBJECTS.length];
    return [`notes/${subject}-${at}.md`, `# Week ${at}\n\nI spent $${at + 10} on the ${subject}.`];
  });
  return writeFiles(folder, {
    ...Object.fromEntries(notes),
    'home/lease.docx': wordFile(['# Rent', 'The tenant pays $1,900 on the first of each month.']),
    'home/policy.pdf': pdfFile([
      'Home insurance policy 4471, in force from 1 March.',
      'Theft and fire are covered up to $400,000.',
      ANSWERING_TEXT,
      'Report every claim by telephone within thirty days.',
    ]),
  });
}

export async function collect(client: Client, folder: string, name = 'papers') {
  await client.call('collections.add', { name, folder });
  return client.call('collections.update', { name });
}

/** The files under a folder whose bytes hold a text. */
export function filesHolding(folder: string, text: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => readFileSync(path).includes(text));
}
