import { toText } from 'hast-util-to-text';
import type { ComponentProps, ReactElement, ReactNode } from 'react';
import type { Components, ExtraProps } from 'react-markdown';
import { Citation } from './citations';
import { CopyButton } from './CopyButton';

function CodeBlock({ node, children }: ComponentProps<'pre'> & ExtraProps): ReactElement {
  const code = node!.children[0];
  const classes = code?.type === 'element' ? String(code.properties.className) : '';
  return (
    <div className="markdown-code">
      <div className="markdown-code-bar">
        <span>{/language-([^,]+)/.exec(classes)?.[1]}</span>
        <CopyButton text={toText(node!).replace(/\n$/, '')} label="Copy code" />
      </div>
      <pre tabIndex={0}>{children}</pre>
    </div>
  );
}

function Link({ href, children }: { href?: string; children?: ReactNode }): ReactElement {
  if (!href || !/^https?:\/\//i.test(href)) return <>{children}</>;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

export const elements: Components = {
  a: Link,
  cite: Citation,
  // Loading an image would tell its host what the model put in the address.
  img: ({ src, alt }) => <Link href={src}>[Image{alt && `: ${alt}`}]</Link>,
  input: ({ checked }) => (
    <input type="checkbox" checked={checked} disabled aria-label={checked ? 'Done' : 'To do'} />
  ),
  pre: CodeBlock,
  table: ({ children }) => (
    <div className="markdown-table" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
};
