import { execFileSync } from 'node:child_process';
import {
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sha256 } from '../base/files';
import { beginInstall, installCheckpoint, unwatched } from '../models/testing/install';
import { installShards } from '../store/install';
import { contentsHash } from '../store/testing/contents';
import { readLayout } from '../store/layout';
import { overwrite } from '../store/testing/faults';
import { scratchFolder } from '../testing/folders';
import { openFolderSource } from './folder-source';
import { inspect } from './inspection';
import {
  copyCheckpoint,
  decoderFixture,
  editJson,
  tensorsIn,
  writeShards,
} from './testing/checkpoints';

const small = decoderFixture('qwen3-moe');
const SHARD = 'part-1.safetensors';
const METADATA = '.cache/huggingface/download';

const warningsOf = async (folder) =>
  (await inspect(await openFolderSource(folder), unwatched.signal)).info.warnings;

function sharded() {
  const folder = copyCheckpoint(small);
  writeShards(folder, tensorsIn(small));
  return folder;
}

function hashesIn(folder: string) {
  const hashOf = (path: string) =>
    path.endsWith('.safetensors')
      ? sha256(readFileSync(path))
      : execFileSync('git', ['hash-object', '--no-filters', path], { encoding: 'utf8' }).trim();
  return readdirSync(folder).map((name) => [name, hashOf(join(folder, name))]);
}

function localDownload(lineEnd = '\n') {
  const folder = sharded();
  const hashes = hashesIn(folder);
  mkdirSync(join(folder, METADATA), { recursive: true });
  for (const [name, hash] of hashes) {
    const lines = ['c'.repeat(40), hash, '1766000000.5', ''];
    writeFileSync(join(folder, METADATA, `${name}.metadata`), lines.join(lineEnd));
  }
  return folder;
}

function hubCache() {
  const [folder, root] = [sharded(), scratchFolder()];
  const snapshot = join(root, 'snapshots', 'c'.repeat(40));
  mkdirSync(snapshot, { recursive: true });
  mkdirSync(join(root, 'blobs'));
  for (const [name, hash] of hashesIn(folder)) {
    copyFileSync(join(folder, name), join(root, 'blobs', hash));
    symlinkSync(join('../../blobs', hash), join(snapshot, name));
  }
  return snapshot;
}

describe.each([
  ['a local download', localDownload],
  ['a local download made on Windows', () => localDownload('\r\n')],
  ["the Hub's cache", hubCache],
])('in %s', (_, download) => {
  test('a shard that is half zeros stops the install, which goes on once it is right', async () => {
    const folder = download();
    expect(await warningsOf(folder)).toEqual([]);
    const path = join(folder, SHARD);
    const [sound, half] = [readFileSync(path), statSync(path).size >> 1];
    overwrite(path, half, Buffer.alloc(half));

    const { store, checkpoint } = await beginInstall(await openFolderSource(folder), { drives: 1 });
    await expect(installShards(store, checkpoint, unwatched)).rejects.toThrow(`${path} is damaged`);
    expect(store.manifest.install!.committedShards).toBe(1);

    writeFileSync(path, sound);
    await installShards(store, checkpoint, unwatched);
    const expected = await contentsHash((await installCheckpoint(small, { drives: 1 })).layout);
    expect(await contentsHash(await readLayout(store))).toBe(expected);
  });

  test('a damaged tokenizer is refused before anything is written', async () => {
    const folder = download();
    overwrite(join(folder, 'tokenizer.json'), 500, Buffer.from('?'));
    await expect(installCheckpoint(folder)).rejects.toThrow('tokenizer.json is damaged');
  });
});

test('a file that was changed on purpose is taken once its hash is deleted, as advised', async () => {
  const folder = localDownload();
  editJson(join(folder, 'config.json'), (config) => (config.max_position_embeddings = 99));
  const metadata = join(folder, METADATA, 'config.json.metadata');
  await expect(warningsOf(folder)).rejects.toThrow(`on purpose, delete ${metadata}.`);
  rmSync(metadata);
  expect(await warningsOf(folder)).toEqual([]);
});

test('shards with no hash are warned of', async () => {
  expect(await warningsOf(small)).toEqual([expect.stringContaining('no hashes for its weights')]);
  const folder = localDownload();
  writeFileSync(join(folder, METADATA, `${SHARD}.metadata`), 'cut short');
  expect(await warningsOf(folder)).toEqual([
    expect.stringMatching(/no hashes for 1 of its \d shards, such as part-1/),
  ]);
});
