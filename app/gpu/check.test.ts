import { describe, expect, test } from 'vitest';
import { checkGpu } from './check';
import { CARD, METAL, SHARED_MEMORY, useBackend, withoutGgml } from './testing/stand-in';

describe.skipIf(withoutGgml)("the GPU's test", () => {
  test('passes a device that agrees with the CPU', async () => {
    expect(await checkGpu(useBackend(SHARED_MEMORY))).toMatchObject({ state: 'ready' });
  });

  test("passes Metal's rules, and times both devices", async () => {
    const timing = { threads: 2, memoryBytes: 2 ** 24 };
    const rate = expect.toSatisfy((value) => value > 1e6 && value < 1e13);
    const speeds = { flopsPerSecond: rate, expertBytesPerSecond: rate };
    expect(await checkGpu(useBackend(METAL), { timing })).toMatchObject({
      state: 'ready',
      measured: { sharesMemory: true, threads: 2, speeds: { cpu: speeds, gpu: speeds } },
    });
  });

  test.each([
    ['wrong 1', 'Test card gave a wrong result in its test (Kimi K3, 70 rows'],
    ['nan 0', 'not a finite number'],
    ['error 0', 'The GPU failed'],
    ['crash 0', 'crashed (SIGKILL)'],
  ])('fails one with the fault "%s"', async (fault, reason) => {
    expect(await checkGpu(useBackend(CARD, fault))).toEqual({
      state: 'failed',
      reason: expect.stringContaining(reason),
    });
  });

  test('gives up on one that hangs', async () => {
    expect(await checkGpu(useBackend(CARD, 'hang 0'), { patienceSeconds: 0.5 })).toEqual({
      state: 'failed',
      reason: "The GPU's test did not end in 0.5 seconds.",
    });
  });

  test('names a library that does not load', async () => {
    expect(await checkGpu(useBackend('missing.so'))).toEqual({
      state: 'absent',
      reason: expect.stringContaining('missing.so'),
    });
  });
});

test('a build without ggml has no GPU', async () => {
  const files = { ...useBackend(CARD), check: 'no such program' };
  expect(await checkGpu(files)).toMatchObject({ state: 'absent' });
});
