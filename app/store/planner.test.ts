import fc from 'fast-check';
import { expect, test } from 'vitest';
import { range, sum } from '../base/numbers';
import { REFERENCE_SPEEDS } from '../models/testing/install';
import { chunkingOf, Placement, storedBytes } from './placement';
import { planStore, requireFit, type PlanRequest } from './planner';

const seeded = { seed: 7, numRuns: 200 };
const K3_EXPERT = 17_547_264;

const drivesOf = (speeds: number[], space: number[]) =>
  speeds.map((bytesPerSecond, n) => ({
    folder: `d${n}`,
    bytesPerSecond,
    availableBytes: space[n],
  }));
const plain = { copies: 1, textBytes: 0, stagingBytes: 0, moving: false };

const blobSize = fc.oneof(fc.integer({ min: 1, max: 1e5 }), fc.integer({ min: 1e6, max: 4e7 }));
const requests = fc
  .record({
    blobBytes: fc.array(fc.array(blobSize, { minLength: 1 }), { minLength: 1, maxLength: 5 }),
    drives: fc.array(fc.tuple(fc.integer({ min: 1, max: 100 }), fc.integer({ min: 1, max: 200 })), {
      minLength: 1,
      maxLength: 6,
    }),
    copies: fc.constantFrom(1, 1.1, 1.5, 2, 2.75, 3, 6),
    stagingBytes: fc.constantFrom(0, 1e6),
    moving: fc.boolean(),
  })
  .map(({ drives, copies, ...rest }): PlanRequest => {
    const total = sum(rest.blobBytes.flat());
    const speeds = drives.map(([speed]) => speed * 1e8);
    const space = drives.map(([, percent]) => 2e5 + Math.round((total * percent) / 100));
    const fewer = Math.min(copies, drives.length);
    return { ...plain, ...rest, copies: fewer, drives: drivesOf(speeds, space) };
  });

/** The drives that hold each chunk of the model, and the chunk's size. */
function placeAll(request: PlanRequest) {
  const { summary } = planStore(request);
  const shares = summary.drives.map(({ share }) => share);
  const placement = new Placement(shares, request.copies);
  const chunks = request.blobBytes.flatMap((sizes, layer) =>
    sizes.flatMap((size, blob) => {
      const { chunkBytes, chunks } = chunkingOf(size);
      const held = range(chunks).map(() => ({ chunkBytes, holders: [] as number[] }));
      for (const { drive, first, count } of placement.ranges(layer, blob, chunks)) {
        for (const n of range(count)) held[first + n].holders.push(drive);
      }
      return held;
    }),
  );
  return { summary, placement, chunks };
}

test('every chunk is placed, on as many drives as there are whole copies', () => {
  const property = fc.property(requests, (request) =>
    placeAll(request).chunks.every(
      ({ holders }) =>
        new Set(holders).size === holders.length && holders.length >= Math.floor(request.copies),
    ),
  );
  fc.assert(property, seeded);
});

test('no drive is given more than it has, or than the plan says', () => {
  const property = fc.property(requests, (request) => {
    const { summary, chunks } = placeAll(request);
    fc.pre(summary.shortfallBytes === 0);
    for (const [drive, planned] of summary.drives.entries()) {
      const own = chunks.filter(({ holders }) => holders.includes(drive));
      expect(sum(own.map(({ chunkBytes }) => chunkBytes))).toBeLessThan(planned.bytes);
      expect(planned.peakBytes).toBeLessThanOrEqual(request.drives[drive].availableBytes);
    }
  });
  fc.assert(property, seeded);
});

test('the most copies that a plan offers do fit', () => {
  const property = fc.property(requests, (request) => {
    const copies = planStore(request).summary.maxCopies;
    fc.pre(copies >= 1);
    return planStore({ ...request, copies }).summary.shortfallBytes === 0;
  });
  fc.assert(property, seeded);
});

test('drives are said to cover the model only if they do, and two copies survive any loss', () => {
  const presence = fc.array(fc.boolean(), { minLength: 6, maxLength: 6 });
  const property = fc.property(requests, presence, (request, present) => {
    const { placement, chunks, summary } = placeAll(request);
    if (placement.isCoveredBy(present)) {
      expect(chunks.every(({ holders }) => holders.some((drive) => present[drive]))).toBe(true);
    }
    const survives = range(request.drives.length).every((lost) =>
      placement.isCoveredBy(present.map((_, drive) => drive !== lost)),
    );
    expect(survives).toBe(summary.survivesLostDrive);
  });
  fc.assert(property, seeded);
});

test("a layer's reads of Kimi K3 get 95% of four drives' summed bandwidth", () => {
  const blobBytes = [range(896).map(() => K3_EXPERT)];
  const fourSpeeds = fc.array(fc.integer({ min: 3e9, max: 14e9 }), { minLength: 4, maxLength: 4 });
  const property = fc.property(fourSpeeds, fc.nat(), (speeds, seed) => {
    const drives = drivesOf(speeds, [1e12, 1e12, 1e12, 1e12]);
    const { summary } = planStore({ ...plain, blobBytes, drives });
    const shares = summary.drives.map(({ share }) => share);
    const placement = new Placement(shares, 1);
    // Each layer of a token misses ten experts, and waits for its slowest drive.
    const misses = fc.sample(fc.noBias(fc.nat(895)), { seed, numRuns: 920 });
    const seconds = range(92).map((layer) => {
      const experts = misses.slice(10 * layer, 10 * layer + 10);
      const busy = speeds.map(() => 0);
      for (const { drive, count } of experts.flatMap((e) => placement.ranges(layer, e, 63))) {
        busy[drive] += (count * K3_EXPERT) / 63 / speeds[drive];
      }
      return Math.max(...busy);
    });
    expect((misses.length * K3_EXPERT) / sum(seconds)).toBeGreaterThan(0.95 * sum(speeds));
  });
  fc.assert(property, { ...seeded, numRuns: 50, examples: [[REFERENCE_SPEEDS, 0]] });
});

test('blobs of one chunk spread over the drives by speed', () => {
  const drives = drivesOf(REFERENCE_SPEEDS, [1e9, 1e9, 1e9, 1e9]);
  const { chunks } = placeAll({ ...plain, drives, blobBytes: [range(335).map(() => 100)] });
  const counts = range(4).map((drive) => chunks.filter((c) => c.holders[0] === drive).length);
  for (const [drive, ideal] of [136, 71, 71, 57].entries()) {
    expect(Math.abs(counts[drive] - ideal)).toBeLessThanOrEqual(2);
  }
});

test('a full drive passes its part on, and the plan shows the loss of speed', () => {
  const blobBytes = [range(100).map(() => 1e7)];
  const drives = drivesOf([4e9, 1e9, 1e9], [2e8, 1e9, 1e9]);
  const { summary } = planStore({ ...plain, blobBytes, drives });
  const shares = summary.drives.map(({ share }) => share);
  expect(shares).toEqual([0.2, 0.4, 0.4].map((share) => expect.closeTo(share, 1)));
  expect(summary.bytesPerSecond / 1e9).toBeCloseTo(2.5, 1);
});

test('says how much space is lacking', () => {
  const blobBytes = [range(100).map(() => 1e7)];
  const drives = drivesOf([1e9, 1e9], [4e8, 3e8]);
  const { summary } = planStore({ ...plain, blobBytes, drives, stagingBytes: 5e7 });
  expect(summary.shortfallBytes / (100 * storedBytes(1e7) + 5e7 - 7e8)).toBeCloseTo(1, 2);
  expect(() => requireFit(summary)).toThrow(/366 MB short.* d0 has 400 MB, d1 has 300 MB/);
});
