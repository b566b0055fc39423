import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REFERENCE_SPEEDS, unwatched } from '../../models/testing/install';
import { planStore } from '../../store/planner';
import { scratchFolder, tinyDeepSeek } from '../../testing/folders';
import { referencePath } from '../../testing/reference';
import { parseConfig } from '../config';
import { openFolderSource } from '../folder-source';
import { inspect } from '../inspection';
import { writeDeepSeekStandIn } from '../testing/release';
import { deepSeekV4 } from './deepseek-v4';

const tiny = JSON.parse(readFileSync(join(tinyDeepSeek, 'config.json'), 'utf8'));

test.each([
  [{ expert_dtype: 'fp8' }, 'expert_dtype is "fp8"'],
  [{ scoring_func: 'sigmoid' }, 'scoring_func is "sigmoid"'],
  [{ n_shared_experts: 2 }, 'n_shared_experts is 2'],
  [{ compress_ratios: [0, 4] }, 'compress_ratios is [0,4]: expected one for each of 4 layers'],
  [{ o_groups: 5 }, 'o_groups is 5'],
  [{ qk_rope_head_dim: 96 }, 'qk_rope_head_dim is 96: a head has only 64 channels'],
  [{ rope_scaling: { ...tiny.rope_scaling, mscale: 2 } }, 'rope_scaling.mscale is 2'],
  [{ rope_scaling: { ...tiny.rope_scaling, type: 'linear' } }, 'rope_scaling.type is "linear"'],
  [{ quantization_config: undefined }, 'quantization_config is missing'],
])('refuses a config that it would not run exactly: %j', (fields, message) => {
  expect(() => parseConfig({ ...tiny, ...fields })).toThrow(`Unsupported config.json: ${message}`);
});

test("DeepSeek V4 Flash's released index and headers validate and get a plan", async (context) => {
  const folder = scratchFolder();
  writeDeepSeekStandIn(referencePath(context, 'deepseek-v4/release'), folder);
  const source = await openFolderSource(folder);
  const { info, blobBytes, checkpoint } = await inspect(source, unwatched.signal);

  expect(info.downloadBytes / 1e9).toBeCloseTo(156.0, 1);
  expect(info.weights).toMatchObject({ expertBytes: 13_369_344, moeLayers: 43, experts: 256 });
  const { trunkBytes, embeddingBytes } = info.weights;
  expect((trunkBytes - embeddingBytes) / 1e9).toBeCloseTo(7.79, 2);

  const model = checkpoint.config.architecture;
  const slowing = model.compressedRopeFrequencies.map(
    (frequency, pair) => 160_000 ** (-pair / 32) / frequency,
  );
  expect([15, 20, 25].map((pair) => slowing[pair])).toEqual(
    [1, 1 / (0.5 + 0.5 / 16), 16].map((factor) => expect.closeTo(factor, 4)),
  );
  // Of 13 billion active parameters, the experts have 6.5 and the head 0.5.
  expect(deepSeekV4.work(model).trunkWeights / 1e9).toBeCloseTo(6.2, 1);

  const drives = REFERENCE_SPEEDS.map((bytesPerSecond) => ({
    folder: 'drive',
    bytesPerSecond,
    availableBytes: 1e11,
  }));
  const request = { drives, blobBytes, copies: 1, textBytes: 0, stagingBytes: 8e9, moving: false };
  const { summary } = planStore(request);
  expect(summary.shortfallBytes).toBe(0);
  expect(summary.bytes / info.downloadBytes).toBeCloseTo(1, 1);
});
