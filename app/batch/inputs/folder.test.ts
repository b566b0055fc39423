import { symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pdfFile, wordFile } from '../../documents/testing/files';
import { folderTemplates } from '../../protocol/batch';
import { folderWith, read } from '../testing/inputs';
import { inspectPath } from './source';
import { splitOnLines } from './split';

const template = '{{path}} {{lines}}: {{content}}';
const folder = (path: string, rest = {}) => read({ kind: 'folder', path, template, ...rest });
const ids = async (path: string, rest = {}) => Object.keys((await folder(path, rest)).prompts);

test('reads text files, respects .gitignore and lists what it skips', async () => {
  const path = folderWith({
    '.gitignore': 'build/\n*.log\n',
    '.DS_Store': 'finder',
    'a (copy).py': '\uFEFFone\r\ntwo\r\n',
    'build/out.js': 'built',
    'empty.txt': '\n',
    'latin.txt': Buffer.from('A long enough line about a café in town', 'latin1'),
    'logo.png': Uint8Array.of(137, 80, 0, 0, 1),
    'run.log': 'noise',
    'src/.gitignore': 'local.py\n',
    'src/local.py': 'private',
    'src/é.py': 'three',
  });
  symlinkSync(path, join(path, 'loop'));
  symlinkSync(join(path, 'gone'), join(path, 'broken'));
  const { prompts, skipped } = await folder(path);
  expect(prompts).toEqual({
    'a (copy).py': 'a (copy).py 1-2: one\ntwo',
    'src/é.py': 'src/é.py 1-1: three',
  });
  expect(skipped.first.sort()).toEqual([
    'broken: cannot be read (ENOENT)',
    'empty.txt: empty',
    'latin.txt: not UTF-8 text. Choose its encoding (--encoding), or save it as UTF-8',
    'logo.png: binary',
    'loop: a link to a folder',
  ]);
});

const papers = {
  'a.pdf': pdfFile(['One', '']),
  'b.docx': wordFile(['Two']),
  'c.html': '<p>Three',
  'd.png': Uint8Array.of(137, 0),
  'e.pdf': pdfFile(['']),
};

test('reads documents, and lists what they lack before the pictures', async () => {
  const { prompts, skipped } = await folder(folderWith(papers), { template: '{{content}}' });
  expect(prompts).toEqual({ 'a.pdf': '[Page 1]\nOne', 'b.docx': 'Two', 'c.html': 'Three' });
  expect(skipped.first).toEqual([
    'a.pdf: no text on page 2',
    'e.pdf: no text, as in a scan or a picture',
    'd.png: binary',
  ]);
});

test.each([{ template: folderTemplates.audit.text }, { asSource: true }])(
  'an audit reads HTML as source, and no documents',
  async (choice) => {
    const { prompts, skipped } = await folder(folderWith(papers), choice);
    expect(prompts).toEqual({ 'c.html': expect.stringMatching(/<p>Three$/) });
    expect(skipped.first).toContain('b.docx: a document, not source');
  },
);

test('one folder may hold three encodings', async () => {
  const path = folderWith({
    'a.txt': 'Да',
    'b.txt': Buffer.from('\uFEFFДа', 'utf16le'),
    'c.txt': Buffer.of(0xc4, 0xe0),
  });
  const { prompts } = await folder(path, { template: '{{content}}', encoding: 'cp1251' });
  expect(Object.values(prompts)).toEqual(['Да', 'Да', 'Да']);
});

test('a long PDF is cut between pages, and a long page between lines', async () => {
  const [a, b, c] = ['a', 'b', 'c'].map((letter) => letter.repeat(40));
  const path = join(folderWith({ 'a.pdf': pdfFile([a, b, `${a}\n${b}\n${c}`, c]) }), 'a.pdf');
  const { kind } = await inspectPath({ path });
  const { prompts, requests } = await read({ kind, path, template, partCharacters: 100 });
  expect(Object.values(prompts)).toEqual([
    `a.pdf pages 1-2: [Page 1]\n${a}\n\n[Page 2]\n${b}`,
    `a.pdf page 3, lines 1-2: [Page 3]\n${a}\n${b}\n`,
    `a.pdf page 3, lines 3-3: [Page 3]\n${c}`,
    `a.pdf page 4: [Page 4]\n${c}`,
  ]);
  expect(requests[3]).toMatchObject({ customId: 'a.pdf:page 4', origin: `${path}, page 4` });
});

test("a folder inside a repository follows the repository's .gitignore", async () => {
  const root = folderWith({
    '.git/HEAD': '',
    '.gitignore': '*.gen.c\n',
    'src/a.c': 'a',
    'src/b.gen.c': 'b',
  });
  expect(await ids(join(root, 'src'))).toEqual(['a.c']);
});

test('patterns match at any depth unless they name a folder', async () => {
  const names = ['a.py', 'docs/b.md', 'src/C.PY', 'src/d.h', 'src/tests/e.py', '.ci/run'];
  const path = folderWith(Object.fromEntries(names.map((name) => [name, 'text'])));
  expect(await ids(path, { include: ['*.py'], exclude: ['tests'] })).toEqual(['a.py', 'src/C.PY']);
  expect(await ids(path, { include: ['docs/', 'src/*.{c,h}'] })).toEqual(['docs/b.md', 'src/d.h']);
  expect(await ids(path, { include: ['src/tests', '.ci'] })).toEqual(['.ci/run', 'src/tests/e.py']);
  await expect(ids(path, { include: ['*.rs'] })).rejects.toThrow(/No text file in .* matches/);
});

test('splits a long file, and names each part by its lines', async () => {
  const path = folderWith({ 'long.txt': `${'x'.repeat(49)}\n`.repeat(5) });
  expect(await ids(path, { partCharacters: 100 })).toEqual([
    'long.txt:1-2',
    'long.txt:3-4',
    'long.txt:5-5',
  ]);
});

test('parts lose nothing, end with their lines and keep to the limit', () => {
  const lines = fc.array(fc.string({ maxLength: 30 }), { maxLength: 40 });
  const property = fc.property(lines, fc.integer({ min: 1, max: 80 }), (given, limit) => {
    const parts = [...splitOnLines(given.join('\n'), limit)];
    expect(parts.map(({ text }) => text).join('')).toBe(given.join('\n'));
    for (const { text, firstLine, lastLine } of parts) {
      expect(text.replace(/\n$/, '')).toBe(given.slice(firstLine - 1, lastLine).join('\n'));
      if (lastLine > firstLine) expect(text.length).toBeLessThanOrEqual(limit);
    }
  });
  fc.assert(property, { seed: 5 });
});

test("leaves out the job's own output", async () => {
  const path = folderWith({ 'a.txt': 'a', 'report.md': 'results', 'report.md.2.bak': 'older' });
  const { prompts } = await read({ kind: 'folder', path }, { output: join(path, 'report.md') });
  expect(Object.keys(prompts)).toEqual(['a.txt']);
});

test.each([folderTemplates.audit, folderTemplates.summary, folderTemplates.index])(
  'the ready template $title holds the file',
  async ({ text }) => {
    const { prompts } = await folder(folderWith({ 'a.c': 'int main;' }), { template: text });
    expect(prompts['a.c']).toMatch(/File: a\.c.*\n\nint main;$/);
  },
);

test('refuses a template with an unknown field or none', async () => {
  const path = folderWith({ 'a.txt': 'a' });
  await expect(folder(path, { template: '{{text}}' })).rejects.toThrow(
    "The template's {{text}} is not one of {{path}}, {{lines}}, {{content}}.",
  );
  await expect(folder(path, { template: 'Summarise' })).rejects.toThrow(/no {{field}}/);
});

test('counts text against the size limit, and not binaries', async () => {
  const path = folderWith({ 'a.txt': 'text\n'.repeat(1000), 'film.mov': Uint8Array.of(0) });
  truncateSync(join(path, 'film.mov'), 300e6);
  expect(await ids(path)).toEqual(['a.txt']);
  truncateSync(join(path, 'a.txt'), 201e6);
  await expect(ids(path)).rejects.toThrow(/is over 200 MB/);
});
