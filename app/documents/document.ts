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
