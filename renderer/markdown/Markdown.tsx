import 'katex/dist/katex.min.css';
import { memo, useDeferredValue, useState, type ReactElement } from 'react';
import { ErrorBoundary } from 'react-error-boundary';
import ReactMarkdown, { type Options } from 'react-markdown';
import rehypeHighlight from 'rehype-highlight';
import rehypeKatex from 'rehype-katex';
import remarkGfm from 'remark-gfm';
import { blockSplitter } from './blocks';
import { remarkCitations } from './citations';
import { elements } from './elements';
import './markdown.css';
import { remarkMaths } from './maths';
import { remarkTablePipes } from './table-pipes';

// Made once: as a plugin it would register every grammar again on each render.
const highlight = rehypeHighlight();

const options: Options = {
  remarkPlugins: [
    [remarkGfm, { singleTilde: false }],
    remarkMaths,
    remarkTablePipes,
    remarkCitations,
  ],
  rehypePlugins: [
    [rehypeKatex, { strict: 'ignore', maxSize: 20, errorColor: 'var(--red-11)' }],
    () => highlight,
  ],
  components: elements,
};

/** The parsers take a tenth of a second to start. Call this at an idle moment. */
export function warmUpMarkdown(): void {
  ReactMarkdown({ ...options, children: '# a\n- *b* $$c^2$$\n\n|d|\n|-|\n```python\ne\n```' });
}

const Block = memo(function Block({ source }: { source: string }): ReactElement {
  return <ReactMarkdown {...options}>{source}</ReactMarkdown>;
});

function Blocks({ text, streaming }: { text: string; streaming: boolean }): ReactElement[] {
  const [split] = useState(blockSplitter);
  // A finished text is parsed whole, since links and footnotes can refer to other blocks.
  const blocks = streaming ? split(text) : [text];
  return blocks.map((block, index) => <Block key={index} source={block} />);
}

interface MarkdownProps {
  text: string;
  /** The text is still growing. */
  streaming?: boolean;
}

/** Shows untrusted Markdown. HTML stays text, nothing is loaded, and only web links are links. */
export function Markdown({ text, streaming = false }: MarkdownProps): ReactElement {
  const deferred = useDeferredValue(text);
  return (
    <div className="markdown">
      {/* Nesting too deep for the parser's stack leaves plain text. */}
      <ErrorBoundary fallback={<p>{text}</p>}>
        <Blocks text={streaming ? deferred : text} streaming={streaming} />
      </ErrorBoundary>
    </div>
  );
}
