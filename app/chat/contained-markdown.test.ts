import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, it } from 'vitest';
import { containedMarkdown } from './contained-markdown';

it.each([
  ['So:\n~~~~js\nlet a;\n~~~', 'So:\n~~~~js\nlet a;\n~~~\n~~~~'],
  ['<!-- a\n```\n<b>', '\\<!-- a\n```\n<b>\n```'],
  ['A List<T> ![cat](https://a.invalid)', 'A List\\<T> \\![cat](https://a.invalid)'],
  ['$$a$$\n\n$$\nb', '$$a$$\n\n\\$$\nb'],
])('contains %j', (text, contained) => {
  expect(containedMarkdown(text)).toBe(contained);
});

it('leaves ordinary Markdown as it was written', () => {
  const text = '* $a<b_1$ \\(c\\) `<i>`\n\n| d |\n|-|\n\n$$\ne\n$$\n\n```\n<p>$$\n```';
  expect(containedMarkdown(text)).toBe(text);
});

it('lets no text reach into the next section', () => {
  const pieces = [
    '```',
    '~~~',
    '<!--',
    '<pre',
    '<b>',
    '\n',
    '\n',
    '> ',
    '- ',
    '  ',
    'a',
    '`',
    '\\',
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 12 }), (parts) => {
      const tree = fromMarkdown(`${containedMarkdown(parts.join(''))}\n\n## Next`);
      expect(tree.children.at(-1)!.type).toBe('heading');
      expect(JSON.stringify(tree)).not.toContain('"html"');
    }),
    { seed: 13, numRuns: 300 },
  );
});
