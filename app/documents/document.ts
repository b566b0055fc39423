/** A stretch of a document that lies on one page and under one heading. */
export interface Section {
  /** Counts from 1. Only a PDF has pages. */
  page: number | null;
  /** The latest heading, bookmark or sheet's name, which may be on an earlier page. */
  heading: string | null;
  text: string;
}

export interface Document {
  sections: Section[];
  /** What it holds that could not be read, such as "no text on page 2". */
  omissions: string[];
}

/** The message is the reason alone, and completes "NAME: …". */
export class Unreadable extends Error {}

/** Why a file gave no text. Throws any error that is not about the file. */
export function reasonOf(error: unknown): string {
  if (error instanceof Unreadable) return error.message;
  const { code } = error as NodeJS.ErrnoException;
  if (!code) throw error;
  return `cannot be read (${code})`;
}

/** The document as a model reads it, with a mark where each page begins. */
export function documentText({ sections }: Pick<Document, 'sections'>): string {
  return sections
    .map(({ page, text }, index) =>
      page === null || page === sections[index - 1]?.page ? text : `[Page ${page}]\n${text}`,
    )
    .join('\n\n');
}

/** The pages of a PDF's `documentText` again. A mark that goes backwards is the document's own text. */
export function sectionsOfText(text: string): Section[] {
  const sections: Section[] = [];
  for (const part of text.split(/\n\n(?=\[Page \d{1,4}\]\n)/)) {
    const [mark = '', digits] = /^\[Page (\d{1,4})\]\n/.exec(part) ?? [];
    const [page, last] = [Number(digits) || null, sections.at(-1)];
    if (last && (page ?? 0) <= (last.page ?? 0)) last.text += `\n\n${part}`;
    else sections.push({ page, heading: null, text: part.slice(mark.length) });
  }
  return sections;
}
