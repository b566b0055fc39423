import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startServices } from '../engine/testing/harness';
import { makeDrives } from '../models/testing/install';
import { fixtures, scratchFolder } from '../testing/folders';
import { readManifest } from './manifest';
import { contentsHash, encodingsOf } from './testing/contents';

// Random models of two layers, with 1.2 copies, in each version of the format. They stand for users'
// installs: if this test fails, change the code, and never the stores or these values.
const KIMI = {
  contents: '0dfd3dcee226c62573de21dc6cda7326738ecf103fca181cd8a523ddfac465a8',
  revision: 'b68a8d19fc38ccba3da64b0447cf4fa6',
  answer: [311, 273, 314, 298, 187, 39],
};
const WITH_DRAFTER = {
  ...KIMI,
  contents: '7a8d51c8edd022ded67d5a04c1bdf50feac55d8a03b863108c4f3038139f75fc',
};
const DEEPSEEK = {
  contents: '036aecc41b14a65710f08c0fe2d18c95644d33310a9965c638802f5ae5bf9991',
  revision: 'e3c2203f75b16c0e8588d9ebf753136d',
  answer: [120, 302, 117, 36, 90, 6],
};

test.each([
  [1, 'mxfp4', KIMI],
  [2, 'mxfp4-blocks', KIMI],
  [3, 'mxfp4-blocks', WITH_DRAFTER],
  [4, 'mxfp4-blocks', DEEPSEEK],
])('a store of format %i opens, verifies, answers and moves', async (version, encoding, pinned) => {
  const root = scratchFolder();
  cpSync(join(fixtures, `store-format-${version}`), root, { recursive: true });
  const { models, engine, call, layoutOf } = startServices();
  const folders = [join(root, 'drive-1'), join(root, 'drive-2')];
  const [{ name }] = await models.handlers['models.adopt']({ folders }, call);

  expect((await models.handlers['models.verify']({ name }, call)).drives).toEqual([]);
  expect(await contentsHash(await layoutOf(name))).toBe(pinned.contents);
  const sampling = { temperature: 0, topP: 1, seed: 0 };
  const request = { model: name, prompt: [1, 2, 3], maxTokens: 6, stopTokens: [], sampling };
  expect((await engine.generate(request)).ids).toEqual(pinned.answer);

  await models.handlers['models.move']({ name, drives: makeDrives(3), copies: 2 }, call);
  const { revision, drives } = await models.handlers['models.wait']({ name }, call);
  expect([revision, encodingsOf(await layoutOf(name))]).toEqual([pinned.revision, [encoding]]);
  expect((await readManifest(drives[0].storeFolder))!.version).toBe(version);
  expect((await engine.generate(request)).ids).toEqual(pinned.answer);
});
