import { compile, type FormatCallback } from 'html-to-text';
import type { Section } from './document';
import { decodeText } from './plain-text';

/** Stands on both sides of each heading, for the text to be cut there. */
const CUT = '\uFDD0';
const MAX_SPAN = 100;
const HEADINGS = ['h1', 'h2', 'h3', 'h4', 'h5', 'h6'];
const UNSEEN = ['head', 'title', 'template', 'noscript', 'svg', 'img', '[hidden]'];
const BLOCKS = ['dt', 'dd', 'caption', 'figcaption', 'address', 'summary'];

const heading: FormatCallback = (element, walk, builder) => {
  const hashes = '#'.repeat(Number(element.name!.slice(1)));
  builder.openBlock({ leadingLineBreaks: 2 });
  walk(element.children, builder);
  builder.closeBlock({
    trailingLineBreaks: 2,
    blockTransform: (text) => {
      const title = text.replaceAll(CUT, '').replace(/\s+/g, ' ').trim();
      return title && `${CUT}${hashes} ${title}${CUT}`;
    },
  });
};

/** The library's own tables are padded with spaces, which would cost tokens. */
const row: FormatCallback = (element, walk, builder) => {
  const cells: string[] = [];
  builder.openBlock({ leadingLineBreaks: 1 });
  for (const cell of element.children.filter(({ type }) => type === 'tag')) {
    builder.openBlock({ leadingLineBreaks: 0 });
    walk([cell], builder);
    builder.closeBlock({
      trailingLineBreaks: 0,
      blockTransform: (text) => {
        const { colspan } = cell.attribs as { colspan?: string };
        const spanned = Math.min(Number(colspan) || 1, MAX_SPAN);
        cells.push(text.trim() + ' | '.repeat(Math.max(0, spanned - 1)));
        return '';
      },
    });
  }
  builder.closeBlock({ trailingLineBreaks: 1, blockTransform: () => cells.join(' | ') });
};

const table: FormatCallback = (element, walk, builder) => {
  builder.openBlock({ leadingLineBreaks: 2 });
  walk(element.children, builder);
  builder.closeBlock({
    trailingLineBreaks: 2,
    blockTransform: (text) => text.replace(/\n+/g, '\n'),
  });
};

const toText = compile({
  wordwrap: false,
  // By default the library drops all after 16 MB, and all outside <body>.
  limits: { maxInputLength: Infinity },
  baseElements: { selectors: [] },
  formatters: { heading, row, tableOfRows: table },
  selectors: [
    ...HEADINGS.map((selector) => ({ selector, format: 'heading' })),
    ...UNSEEN.map((selector) => ({ selector, format: 'skip' })),
    ...BLOCKS.map((selector) => ({ selector, format: 'block' })),
    { selector: 'table', format: 'tableOfRows' },
    { selector: 'tr', format: 'row' },
    { selector: 'a', format: 'inline' },
    { selector: 'ul', options: { itemPrefix: '- ' } },
    { selector: 'hr', options: { length: 3 } },
  ],
});

/** The text that a browser would show, cut at its headings, which are written as in Markdown. */
export function htmlSections(html: string): Section[] {
  const [opening, ...rest] = toText(html).split(CUT);
  const sections: Section[] = [{ page: null, heading: null, text: opening!.trim() }];
  for (let index = 0; index < rest.length; index += 2) {
    const [line = '', below = ''] = rest.slice(index, index + 2);
    sections.push({ page: null, heading: line.replace(/^#+ /, ''), text: (line + below).trim() });
  }
  return sections.filter(({ text }) => text);
}

/** A page that names its own encoding needs no choice of one. */
export function decodeHtml(bytes: Buffer, encoding?: string): string {
  const declared = /<meta[^>]+charset=["']?(?!utf-?(?:8|16))([\w-]+)/i.exec(
    bytes.toString('latin1', 0, 2048),
  );
  return decodeText(bytes, declared?.[1] ?? encoding);
}
