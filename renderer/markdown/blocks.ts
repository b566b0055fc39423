import remarkParse from 'remark-parse';
import { unified } from 'unified';
import { remarkMaths } from './maths';

const parser = unified().use(remarkParse).use(remarkMaths);

/** A half-written line can still join the block before it, as `2` does once it becomes `2.`. */
const OPEN_BLOCKS = 2;

/**
 * Makes a function that cuts a growing text into top-level blocks. Only the last of them are parsed
 * again, so a token costs the same at the end of a long answer as at its start.
 */
export function blockSplitter(): (text: string) => string[] {
  let closed: string[] = [];
  let closedText = '';
  return (text) => {
    if (!text.startsWith(closedText)) [closed, closedText] = [[], ''];
    const open = cut(text.slice(closedText.length));
    const closing = open.splice(0, open.length - OPEN_BLOCKS);
    closed.push(...closing);
    closedText += closing.join('');
    return [...closed, ...open];
  };
}

function cut(text: string): string[] {
  const starts = parser.parse(text).children.map(({ position }, index) =>
    // From the start of the line, as a block's indentation is part of its meaning.
    index === 0 ? 0 : text.lastIndexOf('\n', position!.start.offset) + 1,
  );
  return starts.map((start, index) => text.slice(start, starts[index + 1]));
}
