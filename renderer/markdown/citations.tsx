import type { PhrasingContent, Root } from 'mdast';
import { createContext, Fragment, use, type ReactElement, type ReactNode } from 'react';
import { SKIP, visit } from 'unist-util-visit';
import { CITATION, numbersIn } from '../../app/protocol/passages';

export interface Citable {
  /** What each number that may be cited stands for. */
  labels: ReadonlyMap<number, string>;
  onShow: (number: number) => void;
}

export const CitableContext = createContext<Citable | null>(null);

/** Marks what looks like a citation, outside code and links. `Citation` decides whether it is one. */
export function remarkCitations(): (tree: Root) => void {
  return (tree) =>
    visit(tree, (node, index, parent) => {
      if (node.type === 'link' || node.type === 'linkReference') return SKIP;
      if (node.type !== 'text' || !parent) return undefined;
      const parts: PhrasingContent[] = [];
      let end = 0;
      for (const match of node.value.matchAll(CITATION)) {
        parts.push(
          { type: 'text', value: node.value.slice(end, match.index) },
          {
            type: 'emphasis',
            children: [{ type: 'text', value: match[0] }],
            data: { hName: 'cite' },
          },
        );
        end = match.index + match[0].length;
      }
      if (end === 0) return undefined;
      parts.push({ type: 'text', value: node.value.slice(end) });
      parent.children.splice(index!, 1, ...parts);
      return index! + parts.length;
    });
}

/** A number that no passage has stays the model's own text. */
export function Citation({ children }: { children?: ReactNode }): ReactElement {
  const citable = use(CitableContext);
  const numbers = typeof children === 'string' ? numbersIn(children.slice(1, -1)) : [];
  if (!citable || !numbers.some((number) => citable.labels.has(number))) return <>{children}</>;
  return (
    <>
      {numbers.map((number, at) =>
        citable.labels.has(number) ? (
          <button
            key={at}
            type="button"
            className="citation"
            aria-label={`Source ${number}`}
            title={citable.labels.get(number)}
            onClick={() => citable.onShow(number)}
          >
            {number}
          </button>
        ) : (
          <Fragment key={at}>[{number}]</Fragment>
        ),
      )}
    </>
  );
}
