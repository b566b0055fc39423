import { errorMessage } from '../protocol/messages';
import { Unreadable, type Document } from './document';
import type { Format } from './formats';
import { decodeHtml, htmlSections } from './html';
import { pdfDocument } from './pdf';
import { wordSections } from './word';
import { sheetSection, workbookSheets, type Sheet } from './workbook';

const NOUNS: Record<Format, string> = {
  pdf: 'a PDF',
  word: 'a Word file',
  html: 'HTML',
  workbook: 'an Excel workbook',
};

/** A `Buffer` arrives in a thread as a plain array of bytes. */
const asBuffer = (bytes: Uint8Array): Buffer =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

function refuse(format: Format, error: unknown): never {
  if (error instanceof Unreadable) throw error;
  const detail = errorMessage(error).split(/\.\s|\.$|\n/)[0]!;
  throw new Unreadable(`damaged, or not ${NOUNS[format]} (${detail.slice(0, 100)})`);
}

async function parse(format: Format, bytes: Buffer, encoding?: string): Promise<Document> {
  switch (format) {
    case 'pdf':
      return pdfDocument(bytes);
    case 'word':
      return { sections: await wordSections(bytes), omissions: [] };
    case 'html':
      return { sections: htmlSections(decodeHtml(bytes, encoding)), omissions: [] };
    case 'workbook': {
      const all = await workbookSheets(bytes);
      return {
        sections: all.filter(({ hidden }) => !hidden).map(sheetSection),
        omissions: all.filter(({ hidden }) => hidden).map(({ name }) => `hidden sheet "${name}"`),
      };
    }
  }
}

export async function document(file: {
  format: Format;
  bytes: Uint8Array;
  encoding?: string;
}): Promise<Document> {
  const { format, bytes, encoding } = file;
  const parsed = await parse(format, asBuffer(bytes), encoding).catch((error: unknown) =>
    refuse(format, error),
  );
  if (parsed.sections.length === 0) throw new Unreadable('no text');
  return parsed;
}

export function sheets(bytes: Uint8Array): Promise<Sheet[]> {
  return workbookSheets(asBuffer(bytes)).catch((error: unknown) => refuse('workbook', error));
}

/** A JSON array with each of its items on a line. */
export function jsonLines(text: string): string {
  try {
    return (JSON.parse(text) as unknown[]).map((item) => JSON.stringify(item)).join('\n');
  } catch (error) {
    const line = (_: string, position: string): string =>
      `on line ${text.slice(0, Number(position)).split('\n').length}`;
    const detail = errorMessage(error).replace(/at position (\d+).*/, line);
    throw new Unreadable(`not a valid JSON array (${detail})`);
  }
}
