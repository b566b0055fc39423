import type { Section } from '../documents/document';

/** Bytes of UTF-8 follow tokens more closely than characters do: this is some 300 in any script. */
const PASSAGE_BYTES = 1400;
const HEADING_CHARACTERS = 200;

/** Where to cut what is too long, the best place first. Each keeps all the text. */
const BREAKS = [
  /(?<=\n[ \t]{0,80}\n)/,
  /(?<=[.!?؟۔]["'”’»)]?\s|[。！？।॥።។။])/,
  /(?<=\n)/,
  /(?<=[\s，、；])/,
  /(?!\p{M})/u,
  /(?:)/u,
];

const MARKDOWN_NAME = /\.(md|markdown|mdx)$/i;
const FENCE = /^ {0,3}(```|~~~)/;
const HASH_HEADING = /^ {0,3}#{1,6}[ \t]+(\S.*)/;
const UNDERLINE = /^(={3,}|-{3,})\s*$/;

const bytesOf = (text: string): number => Buffer.byteLength(text);

/** Each passage lies on one page and under one heading. `name` is the file's. */
export function cutIntoPassages(name: string, sections: Section[]): Section[] {
  const headed = MARKDOWN_NAME.test(name) ? sections.flatMap(cutAtHeadings) : sections;
  return joinBareHeadings(headed).flatMap(({ page, heading, text }) =>
    pack(piecesOf(text))
      .map((part) => part.trim())
      .filter(Boolean)
      .map((part) => ({ page, heading: heading && shorten(heading), text: part })),
  );
}

function shorten(heading: string): string {
  return [...heading.slice(0, 2 * HEADING_CHARACTERS)].slice(0, HEADING_CHARACTERS).join('');
}

/** A parser would be exact, but takes many times as long as all the rest of indexing. */
function cutAtHeadings(section: Section): Section[] {
  const sections = [{ ...section, text: '' }];
  const lines = section.text.split('\n');
  let fence: string | undefined;
  for (const [index, line] of lines.entries()) {
    const mark = FENCE.exec(line)?.[1];
    if (mark && (!fence || mark === fence)) fence = fence ? undefined : mark;
    const underlined = !lines[index - 1]?.trim() && UNDERLINE.test(lines[index + 1] ?? '');
    const title = HASH_HEADING.exec(line)?.[1] ?? (underlined ? line : '');
    const heading = title.trim().replace(/ #+$/, '');
    if (heading && !fence) sections.push({ page: section.page, heading, text: '' });
    sections.at(-1)!.text += `${line}\n`;
  }
  return sections;
}

/** A heading with nothing under it would be found, and answer nothing. */
function joinBareHeadings(sections: Section[]): Section[] {
  const joined: Section[] = [];
  let above = '';
  for (const [index, section] of sections.entries()) {
    const text = section.text.trim();
    const bare = text.replace(/^#+ +/, '') === section.heading;
    if (bare && sections[index + 1]?.page === section.page) {
      above += `${text}\n\n`;
    } else {
      joined.push({ ...section, text: above + text });
      above = '';
    }
  }
  return joined;
}

function piecesOf(text: string, level = 0): string[] {
  if (bytesOf(text) <= PASSAGE_BYTES) return [text];
  return text.split(BREAKS[level]!).flatMap((piece) => piecesOf(piece, level + 1));
}

/** Shares the last two passages' text evenly, so that the last is no scrap. */
function pack(pieces: string[]): string[] {
  const sizes = pieces.map(bytesOf);
  const parts: string[] = [];
  let left = sizes.reduce((total, size) => total + size, 0);
  let room = 0;
  let wanted = 0;
  for (const [index, size] of sizes.entries()) {
    if (size > room || wanted <= 0) {
      parts.push('');
      room = PASSAGE_BYTES;
      wanted = left > PASSAGE_BYTES ? left / 2 : left;
    }
    parts[parts.length - 1] += pieces[index]!;
    room -= size;
    wanted -= size;
    left -= size;
  }
  return parts;
}
