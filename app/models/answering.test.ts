import { describe, expect, test, vi } from 'vitest';
import { startServices } from '../engine/testing/harness';
import { extentsOf } from '../store/testing/contents';
import { truncateLayer, unplug, zeroChunk } from '../store/testing/faults';

const name = 'tiny';
const DRIVE = 0;
const patiently = { timeout: 60_000 };

async function installed(copies: number) {
  const services = startServices();
  const { drives } = await services.install(name, { drives: 2, copies });
  const { models, engine, call } = services;

  /** Each token with its exact probability. No expert is cached, so every token reads. */
  async function answer(atToken: (count: number) => unknown, onStatus?) {
    const tokens: unknown[] = [];
    await engine.generate({
      model: name,
      prompt: [5, 6, 7],
      maxTokens: 100_000,
      stopTokens: [],
      sampling: { temperature: 1, topP: 1, seed: 1 },
      limits: { expertCacheBytes: 0, threads: 1 },
      topChances: 2,
      onToken: (token) => (atToken(tokens.push(token)) === 'stop' ? 'stop' : undefined),
      onStatus,
    });
    return tokens;
  }
  return {
    answer,
    unbroken: (length: number) => answer((count) => count === length && 'stop'),
    repair: () => models.handlers['models.repair']({ name }, call),
    drives,
    ask: (verb: string, input = {}) => models.handlers[`models.${verb}`]({ name, ...input }, call),
    task: () => models.get(name).task,
    isAbsent: () => engine.snapshot().loaded!.counters.drives[DRIVE].absent,
    layout: await services.layoutOf(name),
    folder: drives[DRIVE].folder,
  };
}

function zeroExperts(layout) {
  const { firstBlob } = layout.layers[4].experts;
  for (const { blob, drive } of extentsOf(layout.layers[4])) {
    if (drive === DRIVE && blob >= firstBlob) zeroChunk(layout, DRIVE, 4, (b) => b === blob);
  }
}

describe.each([
  ['zeroed chunks', zeroExperts],
  ['a truncated file', (layout) => truncateLayer(layout, DRIVE, 4)],
])('%s during an answer', (_, damage) => {
  const damagingAtThird = (layout) => (count: number) =>
    count === 3 ? damage(layout) : count === 12 && 'stop';

  test('with full copies the output is the same bits, then and afterwards', async () => {
    const { answer, unbroken, layout, repair } = await installed(2);
    const expected = await unbroken(12);
    expect(await answer(damagingAtThird(layout))).toEqual(expected);
    expect(await unbroken(12)).toEqual(expected);
    expect((await repair()).fetchedChunks).toBe(0);
  });

  test('without copies the error names the drive, and repair restores it', async () => {
    const { answer, unbroken, layout, folder, repair } = await installed(1);
    const expected = await unbroken(12);
    await expect(answer(damagingAtThird(layout))).rejects.toThrow(folder);
    await expect(unbroken(12)).rejects.toThrow(folder);
    await repair();
    expect(await unbroken(12)).toEqual(expected);
  });
});

describe('a drive removed during an answer', () => {
  test('with full copies the answer goes on with the same bits', async () => {
    const { answer, unbroken, folder, isAbsent } = await installed(2);
    let without = 0;
    const tokens = await answer((count) => {
      if (count === 3) unplug(folder);
      return isAbsent() && ++without === 5 && 'stop';
    });
    expect(tokens).toEqual(await unbroken(tokens.length));
  });

  test('without copies the answer waits, names the drive, and goes on when it is back', async () => {
    const { answer, unbroken, folder } = await installed(1);
    const onStatus = vi.fn();
    let plugIn;
    let afterwards = -Infinity;
    const answering = answer((count) => {
      if (count === 3) plugIn = unplug(folder);
      return ++afterwards === 5 && 'stop';
    }, onStatus);
    const waiting = { phase: 'waiting-for-drive', folder };
    await expect.poll(() => onStatus, patiently).toHaveBeenCalledWith(waiting);
    afterwards = 0;
    plugIn();
    const tokens = await answering;
    expect(tokens).toEqual(await unbroken(tokens.length));
  });
});

test('an answer goes on through a layer that moves, and the move then waits for it', async () => {
  const { answer, unbroken, drives, ask, task } = await installed(1);
  await ask('move', { drives: drives.slice(1), copies: 1, maxBytesPerSecond: 1 });
  await expect.poll(() => task()!.doneBytes, patiently).toBeGreaterThan(0);
  let sinceWaiting = 0;
  const tokens = await answer((count) => {
    if (count === 3) ask('capSpeed', { maxBytesPerSecond: 0 });
    return task()!.state === 'waiting' && ++sinceWaiting === 3 && 'stop';
  });
  expect((await ask('wait')).drives).toHaveLength(1);
  expect(tokens).toEqual(await unbroken(tokens.length));
});
