import { expect, test } from 'vitest';
import { readManifest } from '../store/manifest';
import { tinyCheckpoint, tinyDrafter } from '../testing/folders';
import { makeDrives } from './testing/install';
import { from, start } from './testing/service';

test('a drafter is added and removed, and the model stays the same', async () => {
  const { call, open } = start();
  await call('install', { source: from(tinyCheckpoint), drives: makeDrives(2) });
  const before = await call('wait');
  const version = async () => (await readManifest(before.drives[0].storeFolder))!.version;
  await call('installDrafter', { source: from(tinyDrafter) });
  expect(await call('wait')).toMatchObject({ revision: before.revision, addingDrafter: null });

  const { drafter, layers } = await open();
  expect(drafter).toMatchObject({ taps: [3, 6, 7, 8], blockSize: 8, maskToken: 509, window: 40 });
  const { tensors } = layers.at(-1);
  expect(Object.keys(tensors)).toHaveLength(29);
  expect(tensors['markov_head.markov_w1.weight'].panels[0].encoding).toBe('bf16');
  expect(await version()).toBe(3);

  await call('removeDrafter');
  expect(await call('get')).toEqual(before);
  expect(await version()).toBe(2);
});
