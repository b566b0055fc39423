import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RANGES, type Range } from '../protocol/monitor';
import { SimulatedEngine } from './testing/simulated-engine';

const ranges = Object.keys(RANGES) as Range[];

test('rates are the growth of the counters over the time that passed', () => {
  const engine = new SimulatedEngine();
  engine.run(
    10,
    (counters) => {
      counters.drives[0]!.bytesRead += 5e8;
      counters.drives[0]!.reads += 100;
      counters.drives[0]!.readSeconds += 0.2;
      counters.expertHits += 1;
      counters.expertReads += 3;
      engine.totals.generatedTokens += 1;
    },
    500,
  );
  const { now } = engine.recorder.view('minute');
  expect(now).toMatchObject({ decodeRate: 2, promptRate: 0, hitRate: 0.25 });
  expect(now.drives).toMatchObject([
    { bytesPerSecond: 1e9, latencySeconds: expect.closeTo(0.002, 9), ceiling: 2e9 },
    { bytesPerSecond: 0, latencySeconds: null },
  ]);
});

test('every range sums to the bytes and tokens counted, through reloads and uneven timers', () => {
  const tick = fc.record({
    bytes: fc.nat(1e9),
    tokens: fc.nat(3),
    ms: fc.integer({ min: 1, max: 1400 }),
    reload: fc.boolean(),
  });
  const property = fc.property(fc.array(tick, { minLength: 1, maxLength: 40 }), (ticks) => {
    const engine = new SimulatedEngine();
    for (const { bytes, tokens, ms, reload } of ticks) {
      if (reload) engine.reload();
      engine.totals.generatedTokens += tokens;
      engine.run(1, ({ drives }) => (drives[1]!.bytesRead += bytes), ms);
    }
    for (const range of ranges) {
      const { total } = engine.recorder.view(range);
      expect(total.drives[1]!.bytesRead).toBe(ticks.reduce((sum, { bytes }) => sum + bytes, 0));
      expect(total.generatedTokens).toBeCloseTo(engine.totals.generatedTokens, 6);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test('a long step’s tokens are spread over the step, and unknown until it ends', () => {
  const engine = new SimulatedEngine();
  engine.run(39);
  expect(engine.recorder.view('minute').points.at(-1)!.promptRate).toBeNull();
  engine.run(1, () => (engine.totals.promptTokens += 400));
  engine.run(15);
  const { points, now } = engine.recorder.view('minute');
  for (const point of points.slice(0, 40)) expect(point.promptRate).toBeCloseTo(10);
  expect(now.promptRate).toBeCloseTo(10);
});

test('tokens per step have a value all through a long step', () => {
  const engine = new SimulatedEngine();
  engine.run(9);
  engine.run(1, () =>
    Object.assign(engine.totals, { runSteps: 2, keptTokens: 7, generatedTokens: 7 }),
  );
  const { points } = engine.recorder.view('minute');
  expect(points).toHaveLength(10);
  for (const point of points) expect(point.tokensPerStep).toBeCloseTo(3.5);
});

test('an absent drive has no rate, where an idle one has zero', () => {
  const engine = new SimulatedEngine(['/a', '/b', '/c']);
  engine.drives[0]!.present = false;
  engine.counters.drives[1]!.absent = true;
  engine.run(2);
  expect(engine.recorder.view('minute').now.drives).toMatchObject([
    { absent: true, bytesPerSecond: null },
    { absent: true, bytesPerSecond: null },
    { absent: false, bytesPerSecond: 0 },
  ]);
});

test('history keeps its size however long it runs', () => {
  const engine = new SimulatedEngine();
  engine.run(13 * 3600);
  const sizes = ranges.map((range) => engine.recorder.view(range).points.length);
  expect(sizes).toEqual([60, 120, 120, 144]);
});

test('a clock that is set back leaves no points in the future', () => {
  const engine = new SimulatedEngine();
  engine.run(30);
  engine.time -= 3_600_000;
  engine.run(3);
  const { points } = engine.recorder.view('minute');
  expect(points.map(({ time }) => engine.time - time)).toEqual([2000, 1000, 0]);
});
