import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../testing/folders';
import { referencePath } from '../testing/reference';
import { documentText, Unreadable } from './document';
import { readDocument, readDocumentFile } from './read';
import { pdfFile, wordFile, workbookFile, zipFile } from './testing/files';

const textOf = async (name: string, content: Buffer | string, options = {}) =>
  documentText(await readDocument(name, Buffer.from(content), options));

describe('a PDF', () => {
  test('keeps its pages and bookmarks, and names the pages without text', async () => {
    const pages = ['Cover\n1 Terms\nPay soon', '', '', 'Really\n2 Risks\nFire', ''];
    const bookmarks = [
      ['Terms', 1],
      ['Risks', 4],
    ];
    const document = await readDocument('a.PDF', pdfFile(pages, { bookmarks }));
    expect(document).toEqual({
      sections: [
        { page: 1, heading: null, text: 'Cover' },
        { page: 1, heading: 'Terms', text: '1 Terms\nPay soon' },
        { page: 4, heading: 'Terms', text: 'Really' },
        { page: 4, heading: 'Risks', text: '2 Risks\nFire' },
      ],
      omissions: ['no text on pages 2-3, 5'],
    });
    expect(documentText(document)).toBe(
      '[Page 1]\nCover\n\n1 Terms\nPay soon\n\n[Page 4]\nReally\n\n2 Risks\nFire',
    );
  });

  test('in Chinese is read without its font', async () => {
    expect(await textOf('a.pdf', pdfFile(['发票总额'], { chinese: true }))).toBe(
      '[Page 1]\n发票总额',
    );
  });

  test('from other programs gives its text and what its form holds, or a reason', async (context) => {
    const read = (name: string) =>
      readDocumentFile(referencePath(context, `documents/pdf/${name}`));
    const { sections } = await read('pdflatex-4-pages.pdf');
    expect(sections.map(({ page }) => page)).toEqual([1, 2, 3, 4]);
    expect(sections[0].text).toMatch(/^Hello, here is some text without a meaning/);
    expect(documentText(await read('multicolumn.pdf'))).toContain('two columns filled\nwith Lorem');
    expect(documentText(await read('google-doc-document.pdf'))).toContain('Readability counts.');
    expect(documentText(await read('libreoffice-form.pdf'))).toContain('\nFirst Name: Alice\n');
    await expect(read('grayscale-image.pdf')).rejects.toThrow('no text, as in a scan');
    await expect(read('libreoffice-writer-password.pdf')).rejects.toThrow('locked by a password');
  });
});

test('a Word file keeps its header, headings and tables', async () => {
  const table = [
    ['Item', '', 'Price'],
    ['Nails', 'small', '3'],
  ];
  const file = wordFile(['Dear <b>Zoë</b>', '# Invoice 7', table, '# Terms'], 'Smith & Sons');
  expect((await readDocument('a.docx', file)).sections).toEqual([
    { page: null, heading: null, text: 'Smith & Sons' },
    { page: null, heading: null, text: 'Dear <b>Zoë</b>' },
    { page: null, heading: 'Invoice 7', text: '# Invoice 7\n\nItem |  | Price\nNails | small | 3' },
    { page: null, heading: 'Terms', text: '# Terms' },
  ]);
});

describe('HTML', () => {
  test('gives what a browser would show, or its source', async () => {
    const html = `<!doctype html><title>Tab</title><style>p {}</style><script>run()</script>
      <h1>Caf&eacute;\n <em>menu</em></h1><h2>Tea</h2><p hidden>Old</p><p>See <a href="/x">this</a>
      <ol><li>Green<li>Black</ol><table><tr><td colspan=2>Cup<td>2</table><pre>a\n  b</pre>`;
    const { sections } = await readDocument('a.html', Buffer.from(html));
    expect(sections.map(({ heading, text }) => [heading, text])).toEqual([
      ['Café menu', '# Café menu'],
      ['Tea', '## Tea\n\nSee this\n\n 1. Green\n 2. Black\n\nCup |  | 2\n\na\n  b'],
    ]);
    expect(await textOf('a.html', html, { asSource: true })).toBe(html);
  });

  test('is read in the encoding that it names', async () => {
    const html = '<meta content="text/html; charset=windows-1252"><p>5 \x80';
    expect(await textOf('a.htm', Buffer.from(html, 'latin1'))).toBe('5 €');
  });
});

test('a workbook gives a section for each sheet that is not hidden', async () => {
  const file = await workbookFile(
    { name: 'May', rows: [['Item', 'Price'], [], ['Nails', 3]] },
    { name: 'Sums', rows: [[1]], hidden: true },
    { name: 'Blank', rows: [] },
  );
  expect(await readDocument('a.xlsx', file)).toEqual({
    sections: [{ page: null, heading: 'May', text: '# May\n\nItem | Price\nNails | 3' }],
    omissions: ['hidden sheet "Sums"'],
  });
});

test.each([
  ['UTF-16 with its mark', Buffer.from('\uFEFFZoë\r\n', 'utf16le'), undefined, 'Zoë\n'],
  ['the same, big end first', Buffer.from('\uFEFFZoë', 'utf16le').swap16(), 'gbk', 'Zoë'],
  ['Windows-1252', Buffer.from('\x93Zo\xeb\x94 \x80', 'latin1'), 'windows-1252', '“Zoë” €'],
  ['Shift JIS', Buffer.from('93fa967b8cea'.repeat(9), 'hex'), 'sjis', '日本語'.repeat(9)],
  ['UTF-8, whatever is chosen for the rest', Buffer.from('Zoë'), 'windows-1252', 'Zoë'],
])('reads text in %s', async (_, bytes, encoding, text) => {
  expect(await textOf('a.txt', bytes, { encoding })).toBe(text);
});

const compound = (name: string) =>
  Buffer.concat([Buffer.from('d0cf11e0a1b11ae10000', 'hex'), Buffer.from(name, 'utf16le')]);

/** Changes a field of the first entry in the archive's directory. */
function withEntry(offset: number, value: number) {
  const file = wordFile(['Hello '.repeat(100)]);
  file.writeUInt32LE(value, file.indexOf('PK\x01\x02') + offset);
  return file;
}

test.each([
  ['scan.pdf', () => pdfFile(['']), /^no text, as in a scan/],
  ['cut.pdf', () => pdfFile(['Hi']).subarray(0, 200), /^damaged, or not a PDF/],
  ['long.pdf', () => pdfFile(Array(5001).fill(Buffer.alloc(0))), /^over 5,000 pages$/],
  ['vast.pdf', () => pdfFile(Array(41).fill(deflateSync(Buffer.alloc(1e7)))), /^over 400 MB unp/],
  ['new.pdf', () => '', /^empty$/],
  ['locked.docx', () => compound('EncryptedPackage'), /^locked by a password$/],
  ['locked.xlsx', () => compound('EncryptedPackage'), /^locked by a password$/],
  ['old.doc', () => compound('WordDocument'), /Save it as .docx$/],
  ['cut.docx', () => wordFile(['Hi']).subarray(0, 100), /^damaged, or not a Word file/],
  ['flipped.docx', () => withEntry(16, 1), /^damaged.*checksum/],
  ['vast.docx', () => withEntry(24, 5e8), /^over 400 MB unpacked$/],
  ['larger than it says.docx', () => withEntry(24, 10), /^damaged.*too many bytes/],
  ['pictures.docx', () => wordFile([]), /^no text$/],
  ['other.xlsx', () => zipFile({ 'a.txt': 'a' }), /^damaged, or not an Excel workbook/],
  ['app.html', () => '<div id="root"></div><script>run()</script>', /^no text$/],
  ['russian.txt', () => Buffer.alloc(99, 0xe0), /^not UTF-8 text. Choose its encoding/],
  ['logo.png', () => Buffer.of(137, 80, 0, 0), /^binary$/],
])('%s is refused with its reason', async (name, content, reason) => {
  const error = await textOf(name, content()).catch((error) => error);
  expect(error).toBeInstanceOf(Unreadable);
  expect(error.message).toMatch(reason);
});

test('a file is read again only once it has changed, or if its reading was stopped', async () => {
  const path = join(scratchFolder(), 'a.docx');
  writeFileSync(path, wordFile(['One']));
  const signal = AbortSignal.abort(new Error('Stopped'));
  await expect(readDocumentFile(path, { signal })).rejects.toThrow('Stopped');
  const first = await readDocumentFile(path);
  expect(await readDocumentFile(path)).toBe(first);
  writeFileSync(path, wordFile(['Two']));
  utimesSync(path, 1, 1);
  expect(documentText(await readDocumentFile(path))).toBe('Two');
});
