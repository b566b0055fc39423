import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startServices } from '../engine/testing/harness';
import { makeDrives } from '../models/testing/install';
import { fixtures, scratchFolder } from '../testing/folders';
import { readManifest } from './manifest';
import { contentsHash, encodingsOf } from './testing/contents';

// A random Kimi K3 of two layers, with packed panels and 1.2 copies, in each version of the format.
// They stand for users' installs: if this test fails, change the code, and never the stores or
// these values.
const CONTENTS = '0dfd3dcee226c62573de21dc6cda7326738ecf103fca181cd8a523ddfac465a8';
const REVISION = 'b68a8d19fc38ccba3da64b0447cf4fa6';
const ANSWER = [311, 273, 314, 298, 187, 39];

test.each([
  [1, 'mxfp4'],
  [2, 'mxfp4-blocks'],
])('a store of format %i opens, verifies, answers and moves', async (version, encoding) => {
  const root = scratchFolder();
  cpSync(join(fixtures, `store-format-${version}`), root, { recursive: true });
  const { models, engine, call, layoutOf } = startServices();
  const folders = [join(root, 'drive-1'), join(root, 'drive-2')];
  const [{ name }] = await models.handlers['models.adopt']({ folders }, call);

  expect((await models.handlers['models.verify']({ name }, call)).drives).toEqual([]);
  expect(await contentsHash(await layoutOf(name))).toBe(CONTENTS);
  const sampling = { temperature: 0, topP: 1, seed: 0 };
  const request = { model: name, prompt: [1, 2, 3], maxTokens: 6, stopTokens: [], sampling };
  expect((await engine.generate(request)).ids).toEqual(ANSWER);

  await models.handlers['models.move']({ name, drives: makeDrives(3), copies: 2 }, call);
  const { revision, drives } = await models.handlers['models.wait']({ name }, call);
  expect([revision, encodingsOf(await layoutOf(name))]).toEqual([REVISION, [encoding]]);
  expect((await readManifest(drives[0].storeFolder))!.version).toBe(version);
  expect((await engine.generate(request)).ids).toEqual(ANSWER);
});
