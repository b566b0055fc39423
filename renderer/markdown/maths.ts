import type { InlineCode, Text } from 'mdast';
import type { Extension } from 'mdast-util-from-markdown';
import type { Token } from 'micromark-util-types';
import type { Processor } from 'unified';
import { formulaBlock, formulaSpan, type Delimiters } from './formula-syntax';

const DOLLARS: Delimiters = { opener: '$$', closer: '$$' };
const PARENTHESES: Delimiters = { opener: '\\(', closer: '\\)' };

const DOLLAR: Delimiters = {
  opener: '$',
  closer: '$',
  // Tells `$x$` and `$n$th` from `$5 or $6`, `cost ($), price ($)` and `$HOME/bin:$PATH`.
  enclose(tex, next) {
    if (/^[\s)]|[\s(]$|[`\n]/.test(tex) || /\d/.test(next)) return false;
    const mayStartVariable = /[a-z_{(]/i.test(next);
    return !mayStartVariable || (!/^(\{|[a-z]{2})/i.test(tex) && /[\w)}\]]$/.test(tex));
  },
};

const BRACKETS: Delimiters = {
  opener: '\\[',
  closer: '\\]',
  displayed: true,
  // `\[1\]` and `\[sic\]` are Markdown's escaped brackets.
  enclose: (tex) => !/^[\p{L}\p{N}.…][\p{L}\p{N} ,.'–-]*$/u.test(tex),
};

const [dollar, backslash] = ['$'.charCodeAt(0), '\\'.charCodeAt(0)];

const syntax = {
  flow: { [dollar]: formulaBlock(DOLLARS), [backslash]: formulaBlock(BRACKETS) },
  text: {
    [dollar]: [DOLLARS, DOLLAR].map(formulaSpan),
    [backslash]: [PARENTHESES, BRACKETS].map(formulaSpan),
  },
};

/** Code of these classes is what rehype-katex sets. A formula that was never closed stays text. */
function nodeOf({ formula }: Token, source: string, inTable: boolean): InlineCode | Text {
  if (!formula) return { type: 'text', value: source };
  const value = inTable ? formula.tex.replaceAll('\\|', '|') : formula.tex;
  const className = [formula.displayed ? 'math-display' : 'math-inline'];
  // As children, the line ends that close TeX's comments are kept.
  const hChildren = [{ type: 'text' as const, value }];
  return { type: 'inlineCode', value, data: { hProperties: { className }, hChildren } };
}

const nodes: Extension = {
  enter: {
    formulaBlock(token) {
      this.enter({ type: 'paragraph', children: [] }, token);
    },
    formula(token) {
      const inTable = this.stack.some(({ type }) => type === 'tableCell');
      this.enter(nodeOf(token, this.sliceSerialize(token), inTable), token);
      this.exit(token);
    },
  },
  exit: {
    formulaBlock(token) {
      this.exit(token);
    },
  },
};

/** Teaches the parser the four ways in which models mark maths. Code is never looked into. */
export function remarkMaths(this: Processor): void {
  const data = this.data();
  (data.micromarkExtensions ??= []).push(syntax);
  (data.fromMarkdownExtensions ??= []).push(nodes);
}
