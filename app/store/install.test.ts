import { readdirSync, readFileSync, statSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { openFolderSource } from '../checkpoint/folder-source';
import {
  copyCheckpoint,
  decoderFixture,
  editJson,
  tensorsIn,
  writeShards,
} from '../checkpoint/testing/checkpoints';
import { beginInstall, installCheckpoint, installTiny, unwatched } from '../models/testing/install';
import { tinyCheckpoint } from '../testing/folders';
import { sha256 } from '../base/files';
import { installShards } from './install';
import { readLayout, revisionOf } from './layout';
import { contentsHash, storedTensors } from './testing/contents';

const small = decoderFixture('qwen3-moe');

/** Its experts and layers are scattered over three shards. */
function scattered() {
  const folder = copyCheckpoint(small);
  writeShards(folder, tensorsIn(small), (place) => (place * place + (place % 5)) % 3);
  return folder;
}

test("stores every one of Kimi K3's tensors bit for bit", async () => {
  const { layout, plan, store } = await installTiny();
  const stored = await storedTensors(layout);
  const released = Object.entries(tensorsIn(tinyCheckpoint)).filter(
    ([name]) => name.startsWith('language_model.') && !name.includes('kv_b_proj'),
  );
  const wrong = released.filter(([name, { buffer }]) => {
    const storedName = name
      .replace(/^language_model\.(?:model\.)?(?:layers\.(\d+)\.)?/, (_, n = 9) => `${n}/`)
      .replace(/block_sparse_moe\.experts\.(\d+)\.w(\d)\.weight/, (_, expert, w) => {
        return `expert ${expert} ${['gate', 'down', 'up'][w - 1]}`;
      })
      .replace(/_packed$/, '')
      .replace(/_scale$/, ' scales');
    return !stored.get(storedName)?.equals(Buffer.from(buffer));
  });
  expect(wrong.map(([name]) => name)).toEqual([]);
  expect(stored.size).toBe(released.length + 2 * 3);

  const encoding = (name) => layout.layers[9].tensors[name].panels[0].encoding;
  expect(encoding('lm_head.weight')).toBe('packed-bf16');
  expect(encoding('embed_tokens.weight')).toBe('bf16');
  for (const [index, drive] of store.manifest.drives.entries()) {
    const folder = store.folderOf(drive);
    const bytes = readdirSync(folder).reduce((n, name) => n + statSync(join(folder, name)).size, 0);
    expect(bytes / plan.drives[index].bytes).toSatisfy((part) => part > 0.7 && part <= 1);
  }
});

test("splits kv_b_proj into each head's transposed keys and its values", async () => {
  const stored = await storedTensors((await installTiny({ drives: 1 })).layout);
  const name = 'language_model.model.layers.3.self_attn.kv_b_proj.weight';
  const released = new Uint16Array(tensorsIn(tinyCheckpoint)[name].buffer);
  const [keys, values] = ['key', 'value'].map((part) =>
    stored.get(`3/self_attn.${part}_up.weight`)!,
  );
  // Two heads, each with 64 rows of keys and then 64 of values, 128 wide.
  const rebuilt = released.map((_, at) => {
    const [head, row, column] = [at >> 14, (at >> 7) % 128, at % 128];
    return row < 64
      ? keys.readUInt16LE(2 * ((head * 128 + column) * 64 + row))
      : values.readUInt16LE(2 * ((head * 64 + row - 64) * 128 + column));
  });
  expect(rebuilt).toEqual(released);
});

test('cuts a large tensor into panels, and stores a tied head', async () => {
  const folder = copyCheckpoint(decoderFixture('llama'));
  const tensors = tensorsIn(folder);
  delete tensors['lm_head.weight'];
  const hidden = tensors['model.norm.weight'].shape[0];
  const rows = Math.ceil(9e6 / hidden);
  const buffer = new Uint16Array(rows * hidden).map((_, at) => 0x3c00 + (at % 1021)).buffer;
  const embedding = { dtype: 'BF16', shape: [rows, hidden], buffer };
  writeShards(folder, { ...tensors, 'model.embed_tokens.weight': embedding });
  editJson(join(folder, 'config.json'), (config) =>
    Object.assign(config, { vocab_size: rows, tie_word_embeddings: true }),
  );

  const { layout } = await installCheckpoint(folder, { drives: 3, copies: 1.5 });
  const last = layout.layers.length - 1;
  const [first, second] = layout.layers[last].tensors['lm_head.weight'].panels;
  expect([first.rows % 48, first.rows + second.rows]).toEqual([0, rows]);
  expect(first.rows * hidden * 2).toBeLessThanOrEqual(16 * 2 ** 20);
  const head = (await storedTensors(layout)).get(`${last}/lm_head.weight`)!;
  expect(sha256(head)).toBe(sha256(Buffer.from(buffer)));
});

test('the revision follows the weights, and not the shards or the drives', async () => {
  const whole = await installCheckpoint(small, { drives: 1 });
  const split = await installCheckpoint(scattered(), { copies: 2 });
  expect(await contentsHash(split.layout)).toBe(await contentsHash(whole.layout));
  expect(revisionOf(split.store.manifest)).toBe(revisionOf(whole.store.manifest));

  const [folder, tensors] = [copyCheckpoint(small), tensorsIn(small)];
  new Uint8Array(tensors['model.norm.weight'].buffer)[0] ^= 1;
  writeShards(folder, tensors);
  const other = await installCheckpoint(folder);
  expect(revisionOf(other.store.manifest)).not.toBe(revisionOf(whole.store.manifest));
});

test('a download holds two shards at most, and goes on after a stop in each', async () => {
  const folder = scattered();
  const stopping = { at: 1, controller: new AbortController() };
  const fetches: { shard: string; committed: number; staged: number }[] = [];
  const { store, checkpoint } = await beginInstall({
    ...(await openFolderSource(folder)),
    origin: { kind: 'hub', repository: 'some/model' },
    async download(shard, path) {
      await copyFile(join(folder, shard), path);
      const staged = readdirSync(dirname(path)).filter((name) => name.startsWith('shard-')).length;
      fetches.push({ shard, committed: store.manifest.install!.committedShards, staged });
    },
  });
  store.onChange = () => {
    if (store.manifest.install?.committedShards === stopping.at) stopping.controller.abort();
  };
  const run = () => {
    stopping.controller = new AbortController();
    return installShards(store, checkpoint, { ...unwatched, signal: stopping.controller.signal });
  };
  for (; stopping.at < 3; stopping.at++) await expect(run()).rejects.toThrow('aborted');
  stopping.at = -1;
  await run();

  for (const { shard, committed, staged } of fetches) {
    expect(checkpoint.shards.indexOf(shard)).toBeGreaterThanOrEqual(committed);
    expect(staged).toBeLessThanOrEqual(2);
  }
  const expected = await contentsHash((await installCheckpoint(small)).layout);
  expect(await contentsHash(await readLayout(store))).toBe(expected);
  const left = store.manifest.drives.flatMap((drive) => readdirSync(store.folderOf(drive)));
  expect(left).not.toContain('staging');
});

test('an import leaves its source as it was', async () => {
  const folder = scattered();
  const state = () =>
    readdirSync(folder).map((name) => {
      const path = join(folder, name);
      return [name, statSync(path).mtimeMs, sha256(readFileSync(path))];
    });
  const before = state();
  await installCheckpoint(folder);
  expect(state()).toEqual(before);
});

test('refuses to go on from a source that has changed', async () => {
  const folder = copyCheckpoint(small);
  const { store, checkpoint } = await beginInstall(await openFolderSource(folder));
  editJson(join(folder, 'config.json'), (config) => (config.rms_norm_eps = 0.5));
  await expect(installShards(store, checkpoint, unwatched)).rejects.toThrow(
    `${folder} has changed since its install began`,
  );
});
