import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';

// Without HTML's blocks, what they would swallow is read as it is in the window.
const OPTIONS = { extensions: [{ disable: { null: ['htmlFlow'] } }] };
const NEXT_SECTION = '\n\n#';

/** The signs that would make something active or endless of each kind of node. */
const SIGNS: Partial<Record<Nodes['type'], RegExp>> = {
  html: /</g,
  text: /(?<=^[ \t>]*)</gm,
  image: /^!/g,
  imageReference: /^!/g,
};

/**
 * Makes a text one section among others, and keeps its wording. It cannot run script, load an image
 * or swallow what follows it, as a code block or a formula that was cut off would.
 */
export function containedMarkdown(text: string): string {
  const { children } = fromMarkdown(text + NEXT_SECTION, OPTIONS);
  const nodes: Nodes[] = [...children];
  for (const node of nodes) if ('children' in node) nodes.push(...node.children);
  const offsetsIn = ({ position }: Nodes, sign: RegExp): number[] => {
    const [start, end] = [position!.start.offset!, position!.end.offset!];
    return [...text.slice(start, end).matchAll(sign)].map(({ index }) => start + index);
  };

  const signs = nodes.flatMap((node) => {
    const sign = SIGNS[node.type];
    return sign ? offsetsIn(node, sign) : [];
  });
  const dollars = nodes.flatMap((node) => (node.type === 'text' ? offsetsIn(node, /\$\$/g) : []));
  if (dollars.length % 2 === 1) signs.push(dollars.reduce((a, b) => Math.max(a, b)));
  const cuts = [0, ...signs.sort((a, b) => a - b)];
  const escaped = cuts.map((cut, index) => text.slice(cut, cuts[index + 1])).join('\\');

  const last = children.at(-1)!;
  if (last.type !== 'code') return escaped;
  const [fence] = /`+|~+/.exec(text.slice(last.position!.start.offset))!;
  return `${escaped.replace(/\n$/, '')}\n${fence}`;
}
