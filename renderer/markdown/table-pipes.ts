import type { Nodes, Root } from 'mdast';
import type { Processor } from 'unified';
import { visit } from 'unist-util-visit';

/** A table's head: the line above a rule. */
const HEAD = /^.*(?=\r?\n[ \t>]*(\|[ :]*-|:?-+[ :]*\|))/gm;

/** Replaces the source of each node of a tree for which `change` gives a new one. */
function rewrite(
  text: string,
  tree: Root,
  change: (source: string, node: Nodes, parent?: Nodes) => string | false,
): string {
  let [result, done] = ['', 0];
  visit(tree, (node, _, parent) => {
    if (!node.position) return;
    const [start, end] = [node.position.start.offset!, node.position.end.offset!];
    const changed = change(text.slice(start, end), node, parent);
    if (changed === false) return;
    result += text.slice(done, start) + changed;
    done = end;
  });
  return result + text.slice(done);
}

/**
 * Models seldom escape the pipe of `$P(A|B)$` or of code in a table. It would split its cell, and
 * the cells that no longer fit would be dropped. Rows that have the right number are left alone.
 */
export function remarkTablePipes(this: Processor): void {
  const parse = this.parser!;
  this.parser = (text, file) => {
    // A line alone is no table, so its code and formulas are found whole.
    const escapePipes = (line: string): string =>
      rewrite(
        line,
        parse(line, file) as Root,
        (source, { type }) => type === 'inlineCode' && source.replace(/(?<!\\)\|/g, '\\|'),
      );
    const tree = parse(text, file) as Root;
    const mended = rewrite(text, tree, (source, node, parent) => {
      // With too many cells in its head, a table is taken for a paragraph.
      if (node.type === 'paragraph') return source.replace(HEAD, escapePipes);
      if (node.type !== 'tableRow' || parent?.type !== 'table') return false;
      return node.children.length > parent.align!.length && escapePipes(source);
    });
    return mended === text ? tree : this.parser!(mended, file);
  };
}
