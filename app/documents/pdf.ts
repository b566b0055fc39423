/// <reference types="vite/types/importMeta.d.ts" />
import { getDocumentProxy } from 'unpdf';
import { Unreadable, type Document, type Section } from './document';
import { DOCUMENT_LIMITS } from './limits';
import { checkPdfSize } from './pdf-size';

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;
type Page = Awaited<ReturnType<Pdf['getPage']>>;
type Bookmark = Awaited<ReturnType<Pdf['getOutline']>>[number];

interface FormField {
  fieldName?: string;
  alternativeText?: string;
  fieldValue?: string | string[] | null;
}

const MAP_FOLDER = '/node_modules/pdfjs-dist/cmaps/';
/** Many Chinese, Japanese and Korean PDFs can't be read without these, which unpdf lacks. */
const characterMaps = import.meta.glob<string>('/node_modules/pdfjs-dist/cmaps/*.bcmap', {
  query: '?url&inline',
  import: 'default',
  exhaustive: true,
  eager: true,
});

class BundledData {
  fetch({ filename }: { filename: string }): Promise<Uint8Array> {
    const dataUrl = characterMaps[MAP_FOLDER + filename];
    if (!dataUrl) return Promise.reject(new Error(`${filename} is not bundled.`));
    return Promise.resolve(new Uint8Array(Buffer.from(dataUrl.split(',')[1]!, 'base64')));
  }
}

export async function pdfDocument(bytes: Buffer): Promise<Document> {
  await checkPdfSize(bytes);
  const options = { verbosity: 0, BinaryDataFactory: BundledData };
  const pdf = await getDocumentProxy(new Uint8Array(bytes), options).catch((error: Error) => {
    throw error.name === 'PasswordException' ? new Unreadable('locked by a password') : error;
  });
  try {
    return await readPages(pdf);
  } finally {
    await pdf.destroy();
  }
}

async function readPages(pdf: Pdf): Promise<Document> {
  if (pdf.numPages > DOCUMENT_LIMITS.pages) {
    throw new Unreadable(`over ${DOCUMENT_LIMITS.pages.toLocaleString('en')} pages`);
  }
  const titles = await bookmarksByPage(pdf);
  const sections: Section[] = [];
  const blank: number[] = [];
  for (let page = 1; page <= pdf.numPages; page++) {
    const text = await pageText(await pdf.getPage(page));
    if (!text) blank.push(page);
    const heading = sections.at(-1)?.heading ?? null;
    sections.push(...cutAtTitles({ page, heading, text }, titles.get(page) ?? []));
  }
  if (blank.length === pdf.numPages) throw new Unreadable('no text, as in a scan or a picture');
  const omission = `no text on page${blank.length > 1 ? 's' : ''} ${ranges(blank)}`;
  return {
    sections: sections.filter(({ text }) => text),
    omissions: blank.length > 0 ? [omission] : [],
  };
}

/** What was typed into a form is not among a page's text, so it follows under its field's name. */
async function pageText(page: Page): Promise<string> {
  const { items } = await page.getTextContent();
  const text = items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : ''));
  const entries = ((await page.getAnnotations()) as FormField[]).flatMap((field) => {
    const value = [field.fieldValue].flat().join(', ');
    return value && value !== 'Off' ? `${field.alternativeText || field.fieldName}: ${value}` : [];
  });
  page.cleanup();
  return [text.join('').trim(), ...new Set(entries)].join('\n').trim();
}

async function bookmarksByPage(pdf: Pdf): Promise<Map<number, string[]>> {
  const flatten = (bookmarks: Bookmark[]): Bookmark[] =>
    bookmarks.flatMap((bookmark) => [bookmark, ...flatten(bookmark.items as Bookmark[])]);
  const titles = new Map<number, string[]>();
  for (const { title, dest } of flatten((await pdf.getOutline()) ?? [])) {
    const place = typeof dest === 'string' ? await pdf.getDestination(dest) : dest;
    const target = place?.[0] as Parameters<Pdf['getPageIndex']>[0];
    // A bookmark may lead to a web page, or to a page that was taken out.
    const index = await pdf.getPageIndex(target).catch(() => undefined);
    if (index === undefined || !title.trim()) continue;
    titles.set(index + 1, [...(titles.get(index + 1) ?? []), title.trim()]);
  }
  return titles;
}

/** A bookmark begins at the line that ends with its title, or else as early as it can. */
function cutAtTitles({ page, heading, text }: Section, titles: string[]): Section[] {
  const squeezed = (line: string): string => line.replace(/\s/g, '').toLowerCase();
  const lines = text.split('\n');
  const sections: Section[] = [];
  for (const title of titles) {
    const start = lines.findIndex((line) => squeezed(line).endsWith(squeezed(title)));
    sections.push({ page, heading, text: lines.splice(0, Math.max(0, start)).join('\n') });
    heading = title;
  }
  return [...sections, { page, heading, text: lines.join('\n') }];
}

/** Writes 1, 2, 3, 5 as "1-3, 5". */
function ranges(pages: number[]): string {
  const runs: number[][] = [];
  for (const page of pages) {
    if (runs.at(-1)?.at(-1) === page - 1) runs.at(-1)![1] = page;
    else runs.push([page]);
  }
  return runs.map((run) => run.join('-')).join(', ');
}
