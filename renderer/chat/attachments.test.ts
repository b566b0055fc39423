import { expect, it } from 'vitest';
import { readAttachments } from './attachments';

it('refuses too large a file unread', async () => {
  const { problems } = await readAttachments([new File([new Uint8Array(41e6)], 'big.pdf')], 19);
  expect(problems).toEqual(['big.pdf is 41 MB. A file can be up to 40 MB.']);
});

it('counts the files that are attached already', async () => {
  const file = new File(['a'], 'a.txt');
  expect((await readAttachments([file, file], 19)).problems[0]).toContain('20 files, not 21');
});
