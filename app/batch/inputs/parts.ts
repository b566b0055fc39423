import { documentText, type Document, type Section } from '../../documents/document';
import { splitOnLines } from './split';

/** What one request holds of a file. */
export interface DocumentPart {
  text: string;
  /** For the `lines` field: "1-40", or in a PDF "pages 3-5". */
  span: string;
  /** Where it begins, for messages. */
  place: string;
}

/** Cuts between pages where there are any, and otherwise between lines. */
export function partsOf(document: Document, limit: number): DocumentPart[] {
  if (document.sections[0]?.page) return partsOfPages(document.sections, limit);
  const parts = [...splitOnLines(documentText(document).trimEnd(), limit)];
  return parts.map(({ text, firstLine, lastLine }) => ({
    text,
    span: `${firstLine}-${lastLine}`,
    place: `line ${firstLine}`,
  }));
}

function partsOfPages(sections: Section[], limit: number): DocumentPart[] {
  const runs: Section[][] = [];
  let length = Infinity;
  for (const page of wholePages(sections)) {
    if (length + page.text.length > limit) {
      runs.push([]);
      length = 0;
    }
    runs.at(-1)!.push(page);
    length += page.text.length;
  }
  return runs.flatMap((run) => {
    const [first, last] = [run[0]!, run.at(-1)!];
    const place = first === last ? `page ${first.page}` : `pages ${first.page}-${last.page}`;
    if (first.text.length <= limit) {
      return { text: documentText({ sections: run }), span: place, place };
    }
    return [...splitOnLines(first.text, limit)].map(({ text, firstLine, lastLine }) => ({
      text: documentText({ sections: [{ ...first, text }] }),
      span: `${place}, lines ${firstLine}-${lastLine}`,
      place,
    }));
  });
}

function wholePages(sections: Section[]): Section[] {
  const pages: Section[] = [];
  for (const section of sections) {
    if (pages.at(-1)?.page === section.page) pages.at(-1)!.text += `\n\n${section.text}`;
    else pages.push({ ...section });
  }
  return pages;
}
