import { expect, test } from 'vitest';
import { pdfFile } from '../documents/testing/files';
import { readFileToAttach } from './attachments';

test('a document is attached as its text, with a note of what that lacks', async () => {
  expect(await readFileToAttach('a.pdf', pdfFile(['', 'Two']))).toEqual({
    attachment: { name: 'a.pdf', text: '[Page 2]\nTwo' },
    notes: ['Skipped in a.pdf: no text on page 1.'],
  });
  expect(await readFileToAttach('a.html', Buffer.from('<p>One'))).toEqual({
    attachment: { name: 'a.html', text: 'One' },
    notes: [expect.stringContaining('without its markup')],
  });
});

test.each(['utf8', 'utf16le'] as const)('text in %s loses its mark', async (encoding) => {
  const { attachment } = await readFileToAttach('a.txt', Buffer.from('\uFEFFcafé', encoding));
  expect(attachment.text).toBe('café');
});

test.each(['a.csv', 'a.html'])(
  '%s in an older encoding is read once that is chosen',
  async (name) => {
    const bytes = Buffer.from('caf\xE9 \x805', 'latin1');
    expect(await readFileToAttach(name, bytes)).toBeNull();
    const { attachment } = await readFileToAttach(name, bytes, { encoding: 'windows-1252' });
    expect(attachment.text).toBe('café €5');
  },
);

test.each([
  ['program', Buffer.from('a\0b'), "program can't be attached: binary."],
  ['scan.pdf', pdfFile(['']), "scan.pdf can't be attached: no text"],
  ['big.log', Buffer.alloc(10_000_001, 'a'), 'big.log has over 10,000,000 characters'],
])('%s is refused by name', async (name, bytes, message) => {
  await expect(readFileToAttach(name, bytes)).rejects.toThrow(message);
});
