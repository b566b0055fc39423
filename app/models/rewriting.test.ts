import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { smallKimi } from '../checkpoint/testing/checkpoints';
import { promptLogits, request, startServices } from '../engine/testing/harness';
import { modelsCalls } from '../protocol/models';
import { readManifest } from '../store/manifest';
import { encodingsOf } from '../store/testing/contents';
import { fileLike, truncateLayer, unplug } from '../store/testing/faults';
import { installCheckpoint, makeDrives } from './testing/install';
import { installed, patiently } from './testing/service';

const name = 'model';
const MIXED = ['mxfp4-blocks', 'mxfp4'];

/** A model as the first release installed it, with two layers of experts. */
async function olderInstall() {
  const checkpoint = await smallKimi();
  const { folders } = await installCheckpoint(checkpoint, { drives: 2, version: 1 });
  const services = startServices();
  const { models, engine, context } = services;
  const call = (verb, input = {}) => {
    const key = `models.${verb}`;
    return models.handlers[key](modelsCalls[key].input.parse({ name, ...input }), services.call);
  };
  await call('adopt', { folders });
  await services.changeSettings({ savedStateBytes: 0 });

  async function rewriteOneLayer() {
    const paused = new Promise((resolve) => {
      const stop = context.on('models.changed', ([{ layersToRewrite }]) => {
        if (layersToRewrite !== 1) return;
        stop();
        resolve(call('pause'));
      });
    });
    await call('rewrite');
    await paused;
  }
  return {
    ...services,
    checkpoint,
    folders,
    call,
    rewriteOneLayer,
    logits: () => promptLogits(engine.generate, request([5, 6, 7, 8], { model: name })),
    encodings: async () => encodingsOf(await services.layoutOf(name)),
    version: async () => (await readManifest(models.get(name).drives[0].storeFolder))!.version,
  };
}

test('logits and revision are the same before, half-way and after, with no source', async () => {
  const { checkpoint, call, models, rewriteOneLayer, logits, encodings, version } =
    await olderInstall();
  rmSync(checkpoint, { recursive: true });
  const { revision } = models.get(name);
  const expected = await logits();
  expect(expected.length).toBe(4 * 320 * 4);
  expect([await encodings(), await version()]).toEqual([['mxfp4'], 1]);

  await rewriteOneLayer();
  expect(models.get(name)).toMatchObject({ revision, task: { kind: 'rewrite', state: 'paused' } });
  expect([await encodings(), await version()]).toEqual([MIXED, 2]);
  expect((await logits()).equals(expected)).toBe(true);

  await call('resume');
  expect(await call('wait')).toMatchObject({ revision, task: null, layersToRewrite: 0 });
  expect(await encodings()).toEqual(['mxfp4-blocks']);
  expect((await logits()).equals(expected)).toBe(true);
  expect((await call('verify')).drives).toEqual([]);
});

test('the model answers while it runs, and it waits for a drive', async () => {
  const { call, models, logits, folders } = await olderInstall();
  const expected = await logits();
  await call('rewrite', { maxBytesPerSecond: 1 });
  expect((await logits()).equals(expected)).toBe(true);

  const plugIn = unplug(folders[1]);
  await call('capSpeed', { maxBytesPerSecond: 0 });
  await expect.poll(() => models.get(name).task?.message, patiently).toContain('is missing');
  plugIn();
  expect(await call('wait')).toMatchObject({ layersToRewrite: 0, damage: null });
  expect((await logits()).equals(expected)).toBe(true);
});

test('after a cancel, moves and repairs keep each layer in its own encoding', async () => {
  const { call, rewriteOneLayer, logits, encodings, layoutOf } = await olderInstall();
  const expected = await logits();
  await rewriteOneLayer();
  await call('cancelRewrite');
  await call('move', { drives: makeDrives(1) });
  expect(await call('wait')).toMatchObject({ layersToRewrite: 1, task: null });

  const layout = await layoutOf(name);
  for (const layer of [1, 2]) truncateLayer(layout, 0, layer);
  await call('repair');
  for (const table of [/^layer-001.*table$/, /^layer-002.*table$/]) {
    rmSync(fileLike(layout.drives[0].folder, table));
  }
  await call('repair');
  expect(await encodings()).toEqual(MIXED);
  expect((await logits()).equals(expected)).toBe(true);
});

test('an unfinished rewrite goes on after a move', async () => {
  const { call, rewriteOneLayer, encodings } = await olderInstall();
  await rewriteOneLayer();
  await call('move', { drives: makeDrives(1) });
  expect((await call('wait')).drives).toHaveLength(1);
  expect(await encodings()).toEqual(['mxfp4-blocks']);
});

test('a model with no MXFP4 has nothing to rewrite', async () => {
  const { call } = await installed({ count: 1 });
  expect(await call('rewrite')).toMatchObject({ layersToRewrite: 0, task: null });
  await expect(call('cancelRewrite')).rejects.toThrow('small is not being rewritten');
});
