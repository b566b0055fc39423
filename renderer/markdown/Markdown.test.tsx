import { Theme } from '@radix-ui/themes';
import fc from 'fast-check';
import { renderToStaticMarkup } from 'react-dom/server';
import { describe, expect, it } from 'vitest';
import { blockSplitter } from './blocks';
import { CitableContext } from './citations';
import { Markdown } from './Markdown';

const html = (text: string, streaming = false) =>
  renderToStaticMarkup(
    <Theme>
      <Markdown text={text} streaming={streaming} />
    </Theme>,
  );

it('makes a source only of a citation whose passage was given', () => {
  const citable = { labels: new Map([[1, '<b>a.pdf</b>']]), onShow: () => {} };
  const markup = renderToStaticMarkup(
    <CitableContext value={citable}>
      <Markdown text={'Yes [1, 7] and [8], not `a[1]` or <cite>[9]</cite>.'} />
    </CitableContext>,
  );
  expect(markup.match(/aria-label="[^"]*"/g)).toEqual(['aria-label="Source 1"']);
  expect(markup).toContain('</button>[7] and [8], not <code>a[1]</code> or &lt;cite&gt;[9]');
  expect(markup).not.toContain('<b>');
});

describe('hostile text', () => {
  it.each([
    '<script>alert(1)</script>',
    '<img src=x onerror=alert(1)>',
    '<iframe src="https://example.invalid"></iframe>',
    '![x](file:///etc/hosts)',
    '[x](javascript:alert(1))',
    '[x](JaVa&#x53;cript:alert(1))',
    '[x](data:text/html,hi)',
    '[x](//example.invalid)',
    '<mailto:someone@example.invalid>',
    '$\\href{javascript:alert(1)}{x}$',
    '$$\\includegraphics{https://example.invalid/a.png}$$',
  ])('makes no active element of %s', (text) => {
    expect(html(text)).not.toMatch(/<(script|img|iframe|a)\b|<[^>]* href=/);
  });

  it('shows HTML as it was written', () => {
    expect(html('a <b>c</b>')).toContain('a &lt;b&gt;c&lt;/b&gt;');
  });

  it('offers a remote image as a link', () => {
    expect(html('![A cat](https://example.invalid/cat.png)')).toMatch(
      /<a href="https:[^>]*>\[Image: A cat]/,
    );
  });
});

describe('maths', () => {
  const formulas = (text: string) =>
    [...html(text).matchAll(/<annotation[^>]*>([^<]*)/g)].map(([, tex]) => tex!.trim());
  const words = (text: string) => html(text).replace(/<[^>]*>/g, '');

  it.each([
    '$x^2$',
    'so \\(x^2\\) is',
    'so $$x^2$$ is',
    '$$x^2$$ is',
    'the $x^2$th',
    '是$x^2$的',
    'For $5, $x^2$',
    '# $x^2$',
  ])('sets %s inline', (text) => {
    expect(formulas(text)).toEqual(['x^2']);
    expect(html(text)).not.toContain('katex-display');
  });

  it.each([
    ['$$x^2$$ ', 'x^2'],
    ['$$\nx^2\n$$', 'x^2'],
    ['So:\n\\[\nx^2\n\\]', 'x^2'],
    ['- So\n  \\[x^2\\]', 'x^2'],
    ['Hence \\[E = mc^2\\] holds.', 'E = mc^2'],
    ['> \\[E = mc^2\\]', 'E = mc^2'],
    ['> Hence \\[E =\n> mc^2\\] holds.', 'E =\nmc^2'],
    ['> \\[\n> a\n>\n> + b\n> \\]\n\nAfter', 'a\n\n+ b'],
    ['1. \\[\r\n   a % so\r\n   =\r\n   b \\\\[2pt]\r\n   \\]', 'a % so\n=\nb \\\\[2pt]'],
    ['$$\\frac{a}\n- b$$, *where*', '\\frac{a}\n- b'],
  ])('displays %j', (text, tex) => {
    expect(formulas(text)).toEqual([tex]);
    expect(html(text)).toContain('katex-display');
  });

  it('goes on as Markdown after a formula, closed or not', () => {
    for (const text of ['$$\na\n$$ *b*', '$$ is the shell’s id.\n\n*b*', '> \\[\n> a\n\n*b*'])
      expect(html(text)).toContain('<em>b</em>');
  });

  it.each([
    'From $5 to $10.',
    'Cost ($) and price ($)',
    'export PATH=$HOME/bin:$PATH',
    'cp $dir/$name ${A}${B} $FOO$BAR $(pwd)/$(date) $a+$b',
    '$$ is the shell’s id.',
  ])('leaves %j as it is', (text) => {
    expect(words(text)).toBe(text);
  });

  it.each([
    ['**$5** or **$10**', '$5 or $10'],
    ['\\$a\\$ \\[1\\] and \\[sic\\]', '$a$ [1] and [sic]'],
    ['`$a$`', '$a$'],
    ['```\necho $a$b \\(c\\)', 'echo $a$b \\(c\\)\n'],
    ['    echo $a$ \\(c\\)\n    \\[d^2\\]', 'echo $a$ \\(c\\)\n\\[d^2\\]\n'],
  ])('finds none in %j', (text, shown) => {
    expect(words(text)).toBe(shown);
  });

  it.each(['$P(A\\|B)$', '$P(A|B)$', '\\(P(A|B)\\)'])('keeps %s in one cell of a table', (cell) => {
    for (const head of ['Chance', cell]) {
      const table = `> | ${head} | Cost ($) |\n> | - | - |\n> | ${cell} | \`a|b\` |\n> | $5 | 6$ |`;
      expect(new Set(formulas(table))).toEqual(new Set(['P(A|B)']));
      expect(html(table)).toContain('<td><code>a|b</code></td></tr><tr><td>$5</td><td>6$</td>');
    }
  });

  it('never alters code, and never fails, whatever the delimiters', () => {
    const pieces = ['$', '$$', '\\(', '\\)', '\\[', '\\]', '\\', '|', 'a', ' ', '\n', '- ', '\t'];
    const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 20 }).map((a) => a.join(''));
    fc.assert(
      fc.property(texts, (text) => {
        const code = `a${text}a`;
        expect(words(code.replace(/^/gm, '    '))).toBe(`${code}\n`);
        expect(words(`${text.replace(/^/gm, '> ')}\n\nEnd`)).toMatch(/\nEnd$/);
      }),
      { seed: 13, numRuns: 60 },
    );
  });
});

describe('streaming', () => {
  const samples = [
    '# Title',
    'Some *words*\nand more.',
    '1. one\n\n2. two\n\n   inside',
    '```js\nconst a = 1;\n\nconst b = 2;\n```',
    '| a | b |\n| - | - |\n| 1 | 2 |',
    '$$\na\n\nb\n$$',
    '\\[\na\n\n- b\n\n+ c\n\\]',
    '> quoted',
    '    indented',
  ];
  const documents = fc.array(fc.constantFrom(...samples), { minLength: 1, maxLength: 7 });

  it('cuts a text that grew as it cuts the whole, and renders it the same', () => {
    fc.assert(
      fc.property(documents, fc.integer({ min: 1, max: 9 }), (parts, stride) => {
        const text = parts.join('\n\n');
        const split = blockSplitter();
        for (let end = 0; end < text.length; end += stride) split(text.slice(0, end));
        expect(split(text)).toEqual(blockSplitter()(text));
        expect(html(text, true).replaceAll('\n', '')).toBe(html(text).replaceAll('\n', ''));
      }),
      { seed: 4, numRuns: 25 },
    );
  });

  it('highlights code', () => {
    expect(html('```python\ndef f(): pass', true)).toContain('<span class="hljs-keyword">def');
  });
});
