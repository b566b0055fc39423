import { expect, test, vi } from 'vitest';
import { Meter } from './meter';

test('holds work back until the cap allows it, or is lifted', async () => {
  let cap = 1000;
  const meter = new Meter(new AbortController().signal, () => cap);
  const passed = vi.fn();
  const advancing = meter.advance(1e6).then(passed);
  await new Promise((resolve) => setTimeout(resolve, 300));
  expect(passed).not.toHaveBeenCalled();
  cap = 0;
  await advancing;
  expect(passed).toHaveBeenCalled();
});

test('measures the recent rate, leaving out what was done before', async ({ onTestFinished }) => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const meter = new Meter(new AbortController().signal, () => 0);
  meter.reach(1e9, 2e9);
  for (let second = 0; second < 100; second++) {
    vi.advanceTimersByTime(1000);
    await meter.advance(second < 50 ? 1e6 : 2e6);
  }
  expect([meter.doneBytes, meter.bytesPerSecond]).toEqual([1.15e9, 2e6]);
});

test('the rate follows a new cap at once', async ({ onTestFinished }) => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  let cap = 0;
  const meter = new Meter(new AbortController().signal, () => cap);
  for (let second = 0; second < 23; second++) {
    if (second === 20) cap = 1e4;
    vi.advanceTimersByTime(1000);
    await meter.advance(second < 20 ? 1e6 : 1e3);
  }
  expect(meter.bytesPerSecond).toBe(1e3);
});
