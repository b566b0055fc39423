import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sum } from '../../base/numbers';
import { SLICE_CONFIG } from '../../synthetic/config';
import { kimiOnReferenceMac } from '../testing/kimi';
import { rowsThatFit, workBytes } from './footprint';
import { planMemory, spareBytes } from './plan';
import { Pressure } from './pressure';

const kimi = kimiOnReferenceMac();
const slice = kimiOnReferenceMac(SLICE_CONFIG).shape;
const oneChat = { sequences: 0.5e9, work: 0.02e9 };

test('a plan stays within its budget and can run', () => {
  const property = fc.property(
    fc.constantFrom(kimi.shape, slice),
    fc.integer({ min: 1500, max: 200_000 }),
    fc.double({ min: 0, max: 1, noNaN: true }),
    fc.constantFrom(0, 1e6, 1e9, Infinity),
    fc.nat(128),
    (shape, megabytes, used, expertCacheLimit, readAhead) => {
      const allowance = { budget: megabytes * 1e6, base: 0.2e9, expertCacheLimit };
      const taken = Math.floor((used * spareBytes(shape, allowance)) / 2);
      const { weights, split } = planMemory(shape, allowance, {
        sequences: taken,
        work: taken,
        readAhead,
      });
      const { budget, streamedTrunk, ...parts } = split;
      expect(Object.values(parts).reduce((sum, bytes) => sum + bytes)).toBeLessThanOrEqual(
        budget + 1,
      );
      expect(weights.expertBufferBytes).toBeGreaterThanOrEqual(shape.expertBytes);
      expect(weights.expertCacheBytes).toBeLessThanOrEqual(expertCacheLimit);
      if (streamedTrunk === 0) return;
      expect(weights.trunkBufferBytes).toBeGreaterThanOrEqual(shape.largestPanelBytes);
      expect(weights.expertCacheBytes).toBe(0);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('one chat on the reference Mac keeps the whole trunk and caches experts with the rest', () => {
  const { split } = planMemory(kimi.shape, kimi.allowance, oneChat);
  expect(split.streamedTrunk).toBe(0);
  expect(split.expertCache / 1e9).toBeCloseTo(28, -0.5);
});

test('the slice keeps its trunk in 8 GB and streams part of it in 3 GB', () => {
  const streamed = (budget: number) =>
    planMemory(slice, { budget, base: 0.2e9, expertCacheLimit: Infinity }, oneChat).split
      .streamedTrunk;
  expect(streamed(8e9)).toBe(0);
  expect(streamed(3e9)).toBeGreaterThan(slice.trunkBytes - 3e9);
});

test('the rows that fit are the most that do', () => {
  const property = fc.property(
    fc.nat(2000),
    fc.boolean(),
    fc.boolean(),
    (megabytes, allLogits, fresh) => {
      const room = megabytes * 1e6;
      const bytesOf = (count: number) =>
        workBytes(kimi.shape, { count, withLogits: allLogits ? count : 1, fresh });
      const fitting = Array.from({ length: 900 }, (_, index) => index + 1).findLast(
        (count) => bytesOf(count) <= room,
      );
      expect(rowsThatFit(kimi.shape, room, 900, { allLogits, fresh })).toBe(fitting ?? 0);
    },
  );
  fc.assert(property, { seed: 1 });
});

test('the weights shrink to what the system would wire, but not below half of the budget', () => {
  const weightsAfter = (wiredBytes) => {
    const pressure = new Pressure();
    pressure.reportWiringRefused(wiredBytes);
    const { weights } = planMemory(kimi.shape, pressure.shrink(kimi.allowance), oneChat);
    return sum(Object.values(weights)) / 1e9;
  };
  expect(weightsAfter(Infinity)).toBeGreaterThan(110);
  expect(weightsAfter(95e9)).toSatisfy((gigabytes) => gigabytes > 94 && gigabytes <= 95);
  expect(weightsAfter(0)).toSatisfy((gigabytes) => gigabytes > 55 && gigabytes <= 56);
});
