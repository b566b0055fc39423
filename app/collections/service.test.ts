import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { installEmbedder, tinyEmbedder } from '../embedding/testing/embedders';
import { Embedder } from '../embedding/embedder';
import { startTestHost } from '../host/testing/host';
import type { Client } from '../protocol/client';
import { scratchFolder } from '../testing/folders';
import {
  ANSWERING_TEXT,
  collect,
  filesHolding,
  QUESTION,
  writeFiles,
  writePapers,
} from './testing/papers';
import { reader } from './threads';

const name = 'papers';
const search = (client: Client, query: string, by?: 'meaning') =>
  client.call('collections.search', { name, query, by });
const filesFor = async (client: Client, query: string) =>
  (await search(client, query)).passages.map(({ file }) => file);
const update = (client: Client) => client.call('collections.update', { name });
const skipped = async (client: Client) =>
  (await client.call('collections.skipped', { name, limit: 9 })).first;

async function startWith(files: Record<string, string | Buffer>) {
  const host = await startTestHost({ resumesWork: false });
  const folder = writeFiles(join(scratchFolder(), 'Papers'), files);
  await collect(host.client, folder);
  return { ...host, folder };
}

test('a passage knows its file, page and heading, and removal erases the text but no file', async () => {
  const { client, home } = await startTestHost();
  const folder = writePapers(scratchFolder());
  expect(await collect(client, folder)).toEqual({ read: 30, forgotten: 0 });
  expect((await search(client, QUESTION)).passages[0]).toMatchObject({
    file: 'home/policy.pdf',
    page: 3,
    text: ANSWERING_TEXT,
    fits: true,
  });
  expect((await search(client, 'tenant')).passages).toMatchObject([
    { page: null, heading: 'Rent' },
  ]);
  expect(
    (await search(client, 'Who won the first chess olympiad in London?')).passages,
  ).toMatchObject([{ fits: false }]);
  await expect(client.call('collections.add', { name: 'PAPERS', folder: home })).rejects.toThrow(
    '"papers" is already the name of',
  );

  expect(filesHolding(home, 'flood')).not.toEqual([]);
  const before = readdirSync(folder, { recursive: true });
  await client.call('collections.remove', { name });
  expect(filesHolding(home, 'flood')).toEqual([]);
  expect(readdirSync(folder, { recursive: true })).toEqual(before);
  await expect(search(client, QUESTION)).rejects.toThrow('There is no collection named "papers".');
});

test('an update reads only what changed, and leaves no trace of a deleted file', async () => {
  const { client, folder, home } = await startWith({
    'a.txt': 'apples',
    'b.txt': 'zanzibar',
    'c.txt': 'cherries',
  });
  expect(await update(client)).toEqual({ read: 0, forgotten: 0 });
  writeFiles(folder, { 'a.txt': 'quinces' });
  rmSync(join(folder, 'b.txt'));
  expect(await update(client)).toEqual({ read: 1, forgotten: 1 });
  expect(await filesFor(client, 'apples zanzibar cherries')).toEqual(['c.txt']);
  expect(await filesFor(client, 'quinces')).toEqual(['a.txt']);
  expect(filesHolding(home, 'zanzibar')).toEqual([]);
});

test('a missing folder, an empty one in its place and a file that turns unreadable lose nothing', async () => {
  const { client, folder } = await startWith({ 'a.txt': 'apples', 'old.doc': Buffer.alloc(99) });
  expect(await skipped(client)).toEqual(['old.doc: .doc files are not read. Save it as .docx']);
  renameSync(folder, `${folder} away`);
  await expect(update(client)).rejects.toThrow(`The folder ${folder} is missing`);
  expect(await search(client, 'apples')).toMatchObject({
    passages: [{ file: 'a.txt' }],
    notes: [expect.stringContaining(folder)],
  });
  mkdirSync(folder);
  await expect(update(client)).rejects.toThrow('is not the one that was read');
  renameSync(`${folder} away`, folder);
  expect(await update(client)).toEqual({ read: 0, forgotten: 0 });

  writeFiles(folder, { 'a.txt': Buffer.alloc(99) });
  await update(client);
  expect(await skipped(client)).toContain('a.txt: binary; its earlier text is kept');
  expect(await search(client, 'apples')).toMatchObject({
    passages: [{ file: 'a.txt' }],
    notes: [],
  });
});

test('an update that is cut short goes on from there when the app starts', async () => {
  const { client, folder, home, stop } = await startWith({ '0.txt': 'old' });
  writeFiles(
    folder,
    Object.fromEntries(Array.from({ length: 501 }, (_, at) => [`${at + 1}.txt`, `n${at}`])),
  );
  const run = reader.run.bind(reader);
  let batches = 0;
  const spy = vi
    .spyOn(reader, 'run')
    .mockImplementation((task, ...rest) =>
      task === 'read' && ++batches === 2 ? Promise.reject(new Error('Killed')) : run(task, ...rest),
    );
  onTestFinished(() => spy.mockRestore());
  await expect(update(client)).rejects.toThrow('Killed');
  const [{ documents }] = await client.call('collections.list');
  expect(documents).toBeGreaterThan(1);
  await stop();

  spy.mockClear();
  const app = await startTestHost({ home });
  expect(await update(app.client)).toEqual({ read: 0, forgotten: 0 });
  expect(await app.client.call('collections.list')).toMatchObject([{ documents: 502 }]);
  expect(spy.mock.calls.find(([task]) => task === 'read')![1].files).toHaveLength(502 - documents);
});

test('a text is embedded once for each model, and is found by its words until then', async () => {
  const { client, folder } = await startWith({
    'a.txt': 'apples',
    'b.txt': 'plums',
    'c.txt': 'plums',
  });
  await expect(search(client, 'apples', 'meaning')).rejects.toThrow('No embedding model');
  await installEmbedder(client);
  const embedded = vi.spyOn(Embedder.prototype, 'embedPassage');
  onTestFinished(() => embedded.mockRestore());
  await client.call('collections.embed', { name });
  renameSync(join(folder, 'a.txt'), join(folder, 'd.txt'));
  writeFiles(folder, { 'e.txt': 'figs' });
  await update(client);
  const early = await search(client, 'figs');
  expect(early.passages[0]!.file).toBe('e.txt');
  expect(early.notes).toEqual([expect.stringContaining('not embedded yet')]);
  await client.call('collections.embed', { name });
  expect(embedded.mock.calls.flat().sort()).toEqual(['apples', 'figs', 'plums']);
  expect((await search(client, 'apples', 'meaning')).passages[0]!.file).toBe('d.txt');

  await installEmbedder(client, tinyEmbedder('roberta'));
  expect(await client.call('collections.list')).toMatchObject([{ passages: 4, embedded: 0 }]);
  expect((await search(client, 'figs', 'meaning')).passages).toEqual([]);
  await client.call('collections.embed', { name });
  expect((await search(client, 'figs', 'meaning')).passages[0]!.file).toBe('e.txt');
});
