import { expect, test } from 'vitest';
import { History } from './history';
import { emptySample } from './sample';

const MINUTE = 60_000;

/** An hour of work that ends at time 0, a token a minute. */
function anHour() {
  const history = new History(-60 * MINUTE);
  for (let start = -60 * MINUTE; start < 0; start += MINUTE) {
    const tokens = { generated: 1, prompt: 0, seconds: 60 };
    history.add({ ...emptySample(start, start + MINUTE), tokens });
  }
  return history.ranges;
}

test('the time between two processes is empty, and takes nothing from the work before it', () => {
  const { minute, night } = new History(120 * MINUTE, anHour()).ranges;
  expect(minute).toEqual([]);
  expect(night.map(({ tokens }) => tokens.generated)).toEqual([
    ...Array(12).fill(5),
    ...Array(24).fill(0),
  ]);
  expect(new Set(night.map(({ start, end }) => end - start))).toEqual(new Set([5 * MINUTE]));
});

test.each([13 * 60, -2 * 60])('nothing is shown %d minutes later', (minutes) => {
  expect(new History(minutes * MINUTE, anHour()).ranges.night).toEqual([]);
});
