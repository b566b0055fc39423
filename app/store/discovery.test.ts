import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { decoderFixture } from '../checkpoint/testing/checkpoints';
import { installCheckpoint } from '../models/testing/install';
import { scratchFolder } from '../testing/folders';
import { findStores, locateDrives, underMountPoints } from './discovery';
import { seal } from '../base/files';
import { readManifest } from './manifest';

const small = decoderFixture('llama');

test('a drive is found by its id under another mount point', async () => {
  const volumes = scratchFolder();
  const { store, folders } = await installCheckpoint(small, {
    drives: 1,
    root: join(volumes, 'SSD', 'models'),
  });
  renameSync(join(volumes, 'SSD'), join(volumes, 'SSD 1'));
  mkdirSync(folders[0], { recursive: true });
  expect(store.presentDrives).toEqual([]);

  const mountPoints = ['SSD', 'SSD 1'].map((name) => join(volumes, name));
  locateDrives(store, underMountPoints(folders[0], mountPoints));
  expect(store.locationOf(store.presentDrives[0])).toBe(join(volumes, 'SSD 1/models/drive 1'));
});

test('a commit that reached only one drive is found and finished', async () => {
  const { store, folders, layout } = await installCheckpoint(small, { drives: 2 });
  const path = join(layout.drives[0].folder, 'manifest');
  const earlier = readFileSync(path);
  await store.commit({ name: 'renamed' });
  writeFileSync(path, earlier);

  const [found] = await findStores([folders[0]]);
  expect(found.manifest.name).toBe('model');
  expect(await found.catchUp()).toBe(true);
  expect((await readManifest(layout.drives[0].folder))!.name).toBe('renamed');
});

test('a store of a later format is refused, and one cannot name files outside itself', async () => {
  const { store, folders, layout } = await installCheckpoint(small, { drives: 1 });
  const plant = (changes) => {
    const json = JSON.stringify({ ...store.manifest, ...changes });
    writeFileSync(join(layout.drives[0].folder, 'manifest'), seal(Buffer.from(json)));
  };
  plant({ version: 99 });
  await expect(findStores(folders)).rejects.toThrow('installed by a newer Tributary');
  plant({ textFiles: { '../outside': 'hash' } });
  await expect(findStores(folders)).rejects.toThrow('No installed model');
});
