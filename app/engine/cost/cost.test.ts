import { describe, expect, test } from 'vitest';
import { testContext } from '../../host/testing/host';
import { planMemory } from '../memory/plan';
import type { Counters } from '../../addon';
import { cases, request, startServices, startWithTiny } from '../testing/harness';
import { kimiOnReferenceMac } from '../testing/kimi';
import { assumedMachine, type CostBasis } from './basis';
import { Calibrations } from './calibrations';
import { readRate } from './drives';
import { observeStep } from './observe';
import { projectChat, projectJob } from './projections';
import { distinctExperts, hitRate } from './routing';
import { computeCost, planStep, productSeconds, type StepLoad } from './step';

const mac = kimiOnReferenceMac();
const { shape, routing } = mac;
const error = (value: number, expected: number) => Math.abs(value / expected - 1);

test("K3's shape has the release's sizes", () => {
  const { trunkWeights, headWeights, moeLayers, chosenExperts, expertWeights } = shape;
  expect(shape.expertBytes).toBe(17_547_264);
  expect(error(2 * (trunkWeights + headWeights), 111e9)).toBeLessThan(0.01);
  const flops = 2 * (trunkWeights + headWeights + moeLayers * chosenExperts * expertWeights);
  expect(error(flops, 208e9)).toBeLessThan(0.01);
});

test.each([
  [2, 26.5],
  [8, 75.5],
  [12, 108.8],
  [32, 190],
  [270, 588],
])('%i tokens of a text choose about the %f experts that real K3 does', (tokens, measured) => {
  expect(error(distinctExperts(shape, routing, [tokens]), measured)).toBeLessThan(0.1);
});

test.each([
  [30e9, 0.36],
  [50e9, 0.413],
])('a cache of %i bytes hits about as often as on real K3', (bytes, measured) => {
  expect(error(hitRate(shape, routing, bytes, 16), measured)).toBeLessThan(0.1);
});

describe('drives', () => {
  const drives = (...shares: number[]) =>
    [300, 100].map((bytesPerSecond, index) => ({
      folder: `d${index}`,
      bytesPerSecond,
      share: shares[index]!,
    }));

  test('add up when striped by speed or mirrored', () => {
    for (const shares of [drives(0.75, 0.25), drives(1, 1), drives(0.8, 0.5)]) {
      expect(readRate(shares)).toEqual({
        bytesPerSecond: expect.closeTo(400),
        bottleneck: { kind: 'drives' },
      });
    }
  });

  test('wait for one that holds too much', () => {
    const bottleneck = { kind: 'drive', folder: 'd1' };
    expect(readRate(drives(0.5, 0.5))).toEqual({ bytesPerSecond: 200, bottleneck });
  });
});

describe('a chat', () => {
  const speedOn = (basis: CostBasis) => projectChat(basis, { promptTokens: 512 });

  test('on slow drives is limited by the bytes it reads', () => {
    const drives = [{ folder: 'usb', bytesPerSecond: 1e9, share: 1 }];
    const slow = speedOn({ ...mac, drives, allowance: { ...mac.allowance, expertCacheLimit: 0 } });
    expect(slow.decodeBottleneck).toEqual({ kind: 'drives' });
    expect(error(1 / slow.tokensPerSecond, 25.8)).toBeLessThan(0.06);
  });

  test('waits less for a prompt that is mostly computed, and more for a cold model', () => {
    const { secondsToFirstToken, promptBottleneck } = speedOn(mac);
    const wait = (turn: object) =>
      projectChat(mac, { promptTokens: 512, ...turn }).secondsToFirstToken;
    expect(promptBottleneck).toEqual({ kind: 'compute' });
    expect(wait({ reusedTokens: 500 })).toBeLessThan(secondsToFirstToken / 10);
    expect(wait({ reusedTokens: 511, cold: true })).toBeGreaterThan(shape.trunkBytes / 33.5e9);
  });

  test('needs a budget that can run it', () => {
    const allowance = { ...mac.allowance, budget: 1e9 };
    expect(() => speedOn({ ...mac, allowance })).toThrow(/1 GB is too small.*at least 1\.\d+ GB/);
  });
});

describe('a job', () => {
  const workload = { requests: 2000, promptTokens: 20, sharedTokens: 0, outputTokens: 800 };

  test('streams the trunk to run more sequences', () => {
    const { width, memory, seconds, secondsOneByOne } = projectJob(mac, workload);
    expect(width).toBeGreaterThan(120);
    expect(memory.streamedTrunk).toBeGreaterThan(shape.trunkBytes / 2);
    expect(seconds).toBeLessThan(secondsOneByOne / 1.5);
  });

  test('runs narrower when a wide wave would miss the deadline', () => {
    const soonest = projectJob(mac, workload);
    const secondsToDeadline = (0.7 * soonest.seconds * soonest.width) / workload.requests;
    const byDeadline = projectJob(mac, { ...workload, secondsToDeadline });
    expect(byDeadline.width).toBeLessThan(soonest.width);
    expect(byDeadline.finishedByDeadline).toBeGreaterThan(0);
  });
});

test('a step takes memory to read ahead only where reads outlast the experts’ arithmetic', () => {
  const bufferedExperts = (rows) => {
    const load = { rows: [rows], logitRows: 1, attendedTokens: 0 };
    return (
      planStep(mac, { sequences: 0, work: 0 }, load).weights.expertBufferBytes / shape.expertBytes
    );
  };
  expect(bufferedExperts(64)).toBeGreaterThan(4 * shape.chosenExperts);
  expect(bufferedExperts(2048)).toBe(2 * shape.chosenExperts);
});

test('a wide step on the GPU reads ahead as far as keeps the drives busy', () => {
  const onGpu = kimiOnReferenceMac(undefined, 'gpu');
  const load = { rows: [2000], logitRows: 1, attendedTokens: 0 };
  const { weights } = planStep(onGpu, { sequences: 0, work: 0 }, load);
  expect(weights.expertBufferBytes).toBeGreaterThan(4e9);
});

describe('calibration', () => {
  /** The counters that a machine with these figures would show after one step. */
  function countersAfter(truth: CostBasis, load: StepLoad): Counters {
    const distinct = distinctExperts(shape, truth.routing, load.rows);
    const { dense, experts, recurrence } = computeCost(truth, load, distinct);
    const seconds = Object.entries({ dense, experts, attention: recurrence }).map(
      ([part, product]) => [part, productSeconds(product)],
    );
    return {
      drives: [],
      gpu: { compileSeconds: 0 },
      expertHits: 0,
      expertReads: distinct * shape.moeLayers,
      seconds: { ...Object.fromEntries(seconds), other: 0 },
      memory: { expertCache: 0, trunk: shape.trunkBytes },
    } as unknown as Counters;
  }

  test('finds the figures of the machine, and keeps them', () => {
    const { database } = testContext();
    const truth = { ...mac, routing: { ...routing, textExponent: 0.9 } };
    const calibration = new Calibrations(database).of(
      { revision: 'revision', threads: 2, device: 'cpu' },
      shape.trunkBytes,
    );
    const { weights } = planMemory(shape, mac.allowance, { sequences: 0, work: 0 });
    const before = countersAfter(truth, { rows: [0], logitRows: 0, attendedTokens: 0 });
    for (const part of ['dense', 'experts', 'attention'] as const) before.seconds[part] = 0;
    for (let step = 0; step < 400; step++) {
      const load = { rows: [step % 100 === 0 ? 64 : 1], logitRows: 1, attendedTokens: 0 };
      const basis = {
        ...mac,
        machine: calibration.correct(assumedMachine(2)),
        routing: calibration.correct(routing),
      };
      const timed = { load, weights, seconds: 5, before, after: countersAfter(truth, load) };
      calibration.learn(observeStep(basis, timed, []), { ...basis.machine, ...basis.routing });
    }
    calibration.save();

    const stored = new Calibrations(database).ofMachine(2, 'cpu')!;
    for (const figure of [
      'flopsPerSecond',
      'memoryBytesPerSecond',
      'expertBytesPerSecond',
    ] as const) {
      expect(error(stored.valueOf(figure)!, mac.machine[figure]), figure).toBeLessThan(0.1);
    }
    expect(stored.valueOf('textExponent')).toBeCloseTo(0.9, 1.5);
  });

  test('learns no speed from a step that loads the trunk or fills the cache', () => {
    const load = { rows: [64], logitRows: 1, attendedTokens: 0 };
    const { weights } = planMemory(shape, mac.allowance, { sequences: 0, work: 0 });
    const after = countersAfter(mac, load);
    after.memory.expertCache = 1e9;
    const figuresFrom = (trunk, expertCache = 1e9) => {
      const seconds = { dense: 0, experts: 0, attention: 0, other: 0 };
      const before = { ...after, expertReads: 0, seconds, memory: { trunk, expertCache } };
      const timed = { load, weights, seconds: 5, before, after };
      return observeStep(mac, timed, []).map(({ figure }) => figure);
    };
    expect(figuresFrom(shape.trunkBytes)).toContain('flopsPerSecond');
    expect(figuresFrom(0)).toEqual(['textExponent']);
    expect(figuresFrom(shape.trunkBytes, 0.5e9)).toEqual(['textExponent']);
  });

  test('learns no speed from a step that compiled shaders, or that the GPU failed in', () => {
    const load = { rows: [64], logitRows: 1, attendedTokens: 0 };
    const { weights } = planMemory(shape, mac.allowance, { sequences: 0, work: 0 });
    const counters = countersAfter(mac, load);
    const seconds = { dense: 0, experts: 0, attention: 0, other: 0 };
    const before = { ...counters, expertReads: 0, seconds };
    for (const gpu of [{ compileSeconds: 0.2 }, { compileSeconds: 0, failure: 'It hung.' }]) {
      const timed = { load, weights, seconds: 5, before, after: { ...counters, gpu } };
      expect(observeStep(mac, timed, []).map(({ figure }) => figure)).toEqual(['textExponent']);
    }
  });

  test('comes from real steps and outlasts a restart', async () => {
    const first = await startWithTiny();
    const job = {
      model: 'tiny',
      workload: { requests: 1, promptTokens: 7, sharedTokens: 0, outputTokens: 3 },
    };
    expect((await first.engine.projectJob(job)).calibrated).toBe(false);
    await first.engine.generate(request(cases.p7!.tokens));
    await first.stop();
    expect((await startServices(first.context.home).engine.projectJob(job)).calibrated).toBe(true);
  });
});
