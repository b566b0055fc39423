import { mkdirSync, readdirSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { revisionOf } from '../store/layout';
import { chunkingOf } from '../store/placement';
import { planStore } from '../store/planner';
import { overwrite } from '../store/testing/faults';
import { scratchFolder, tinyCheckpoint } from '../testing/folders';
import { referencePath } from '../testing/reference';
import { openFolderSource } from './folder-source';
import { inspect } from './inspection';
import {
  copyCheckpoint,
  decoderFixture,
  editJson,
  tensorsIn,
  writeShards,
} from './testing/checkpoints';
import { installCheckpoint, REFERENCE_SPEEDS, unwatched } from '../models/testing/install';
import { writeKimi31StandIn, writeReleaseStandIn } from './testing/release';

const small = decoderFixture('qwen3-moe');
const inspectFolder = async (folder) => inspect(await openFolderSource(folder), unwatched.signal);
const revisionFrom = async (folder) => revisionOf((await installCheckpoint(folder)).store.manifest);

describe('a folder as people have it', () => {
  test("imports like a clean one with Finder's files, spaces and accents", async () => {
    const folder = copyCheckpoint(small, join(scratchFolder(), 'Modèles téléchargés', 'été 1'));
    for (const name of readdirSync(folder))
      writeFileSync(join(folder, `._${name}`), 'resource fork');
    writeFileSync(join(folder, '.DS_Store'), 'view options');
    expect(await revisionFrom(folder)).toBe(await revisionFrom(small));
  });

  test("imports from the Hub's cache, by its snapshot or its root", async () => {
    const root = join(scratchFolder(), 'models--someone--Small-MoE');
    const snapshot = join(root, 'snapshots', 'abc123');
    copyCheckpoint(small, join(root, 'blobs'));
    mkdirSync(snapshot, { recursive: true });
    mkdirSync(join(root, 'refs'));
    writeFileSync(join(root, 'refs', 'main'), 'abc123');
    for (const name of [...readdirSync(small), 'not-downloaded.bin']) {
      symlinkSync(join('../../blobs', name), join(snapshot, name));
    }
    expect(await revisionFrom(snapshot)).toBe(await revisionFrom(small));
    expect((await inspectFolder(root)).info.suggestedName).toBe('Small-MoE');
  });

  test('shows its licence', async () => {
    const folder = copyCheckpoint(small);
    writeFileSync(join(folder, 'README.md'), '---\r\nlicense: other\r\nlicense_name: "own"\r\n---');
    writeFileSync(join(folder, 'LICENSE'), 'Terms');
    expect((await inspectFolder(folder)).info.license).toEqual({ name: 'own', text: 'Terms' });
  });

  test.each(['tiktoken.model', 'tokenizer_config.json'])('warns that it lacks %s', async (name) => {
    const folder = copyCheckpoint(tinyCheckpoint);
    rmSync(join(folder, name));
    expect((await inspectFolder(folder)).info.warnings[0]).toContain('take token ids only');
  });

  test('needs no vision shards', async () => {
    const folder = copyCheckpoint(tinyCheckpoint);
    for (const n of [11, 12]) rmSync(join(folder, `model-000${n}-of-000012.safetensors`));
    expect((await inspectFolder(folder)).checkpoint.shards).toHaveLength(10);
  });
});

describe('a bad checkpoint is refused by name', () => {
  const shard = 'part-1.safetensors';
  const index = 'model.safetensors.index.json';
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 9\n`;
  const name = 'model.layers.1.self_attn.o_proj.weight';
  const expert = 'model.layers.0.mlp.experts.1.up_proj.weight';

  test.each([
    ['an LFS pointer', (at) => writeFileSync(at(shard), pointer), `${shard} is a Git LFS pointer`],
    ['a missing shard', (at) => rmSync(at(shard)), `${shard} is missing from`],
    ['an empty shard', (at) => truncateSync(at(shard)), `${shard} is cut short`],
    ['a truncated shard', (at) => truncateSync(at(shard), 4000), `${shard} is cut short`],
    [
      'an absurd header length',
      (at) => overwrite(at(shard), 0, Buffer.alloc(8, 0xff)),
      /part-1.* header length as 18446744073709551615/,
    ],
    [
      'a garbled header',
      (at) => overwrite(at(shard), 8, Buffer.from('????')),
      `The header of ${shard} is not valid JSON`,
    ],
    ['no config', (at) => rmSync(at('config.json')), 'has no config.json'],
    ['a cut config', (at) => truncateSync(at('config.json'), 9), 'config.json is not valid JSON'],
    ['no index', (at) => rmSync(at(index)), `has neither model.safetensors nor ${index}`],
    [
      'a tensor that the index lacks',
      (at) => editJson(at(index), (json) => (json.weight_map[name] = undefined)),
      `${name} is not in ${index}`,
    ],
    [
      'an index that points out of the folder',
      (at) => editJson(at(index), (json) => (json.weight_map[name] = `../checkpoint/${shard}`)),
      `../checkpoint/${shard} is missing`,
    ],
  ])('%s', async (_, spoil, message) => {
    const folder = copyCheckpoint(small);
    writeShards(folder, tensorsIn(small));
    spoil((file) => join(folder, file));
    await expect(inspectFolder(folder)).rejects.toThrow(message);
  });

  test('a missing expert', async () => {
    const [folder, tensors] = [copyCheckpoint(small), tensorsIn(small)];
    writeShards(folder, Object.fromEntries(Object.entries(tensors).filter(([n]) => n !== expert)));
    await expect(inspectFolder(folder)).rejects.toThrow(`${expert} is missing from part-`);
  });

  test.each([
    ['shape', name, { shape: [3, 5] }, /o_proj.weight in part-\d.safetensors has shape \[3, 5\]/],
    ['type', name, { dtype: 'F8_E4M3' }, /o_proj.weight in part-\d.safetensors has type F8_E4M3/],
    ['length', expert, { buffer: new ArrayBuffer(6) }, /experts.1.up_proj.weight .* has 6 bytes/],
  ])('a tensor of the wrong %s', async (_, tensor, fault, message) => {
    const [folder, tensors] = [copyCheckpoint(small), tensorsIn(small)];
    writeShards(folder, { ...tensors, [tensor]: { ...tensors[tensor], ...fault } });
    await expect(inspectFolder(folder)).rejects.toThrow(message);
  });
});

test.for([
  ['Kimi K3', writeReleaseStandIn, 0],
  ['Kimi K3.1 Pro', writeKimi31StandIn, 357_052_416],
])("%s's index and headers validate and get a plan", async ([, write, indexerBytes], context) => {
  const folder = scratchFolder();
  write(referencePath(context, 'kimi-k3/release'), folder);
  const { info, blobBytes, checkpoint } = await inspectFolder(folder);

  const released = 1_560_936_091_448 - 92_289_328 - 802_448_352;
  // The indexers' lines in the headers take under 20 kB.
  expect(info.downloadBytes - indexerBytes).toBeCloseTo(released, indexerBytes ? -5 : 0);
  expect(info.weights).toEqual({
    trunkBytes: 111_160_730_624 + 2_348_810_240 + indexerBytes,
    embeddingBytes: 2_348_810_240,
    expertBytes: 17_547_264,
    moeLayers: 92,
    experts: 896,
    chosenExperts: 16,
  });
  expect(chunkingOf(info.weights.expertBytes)).toEqual({ chunkBytes: 272 * 1024, chunks: 63 });
  const { blobs, experts, tensors } = await checkpoint.recipe(11, unwatched.signal);
  expect(blobs[experts!.firstBlob].spans).toMatchObject([{ bytes: 17_547_264 }]);
  expect(tensors['self_attn.g_proj.weight'].panels[0].rows).toBe(24 * 48);

  const drives = REFERENCE_SPEEDS.map((bytesPerSecond) => ({
    folder: 'drive',
    bytesPerSecond,
    availableBytes: 1e12,
  }));
  const request = { drives, blobBytes, copies: 1, textBytes: 0, stagingBytes: 34e9, moving: false };
  const { summary } = planStore(request);
  expect(summary.shortfallBytes).toBe(0);
  expect(summary.bytes / info.downloadBytes).toBeCloseTo(1, 2);
  expect(summary.drives[0].bytes / summary.bytes).toBeCloseTo(13.6 / 33.5, 3);
});
