import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scheduleHold, workingSeconds, workStretches } from './schedule';

const at = (day: number, hour: number, minute = 0) =>
  new Date(2026, 0, day, hour, minute).getTime();
const night = { from: '22:00', to: '07:00' };
const HOUR = 3600;
const finishTime = (...work: Parameters<typeof workStretches>) => workStretches(...work).at(-1).end;

test.each([
  [night, at(5, 21, 59), 'Waiting until 22:00'],
  [night, at(5, 22), null],
  [night, at(6, 6, 59), null],
  [night, at(6, 7), 'Waiting until 22:00'],
  [{ from: '09:00', to: '17:00' }, at(5, 12), null],
  [{ from: '09:00', to: '17:00' }, at(5, 23), 'Waiting until 09:00'],
  [{ from: '09:00', to: '09:00' }, at(5, 3), null],
])('hours %o at %d', (hours, time, hold) => {
  expect(scheduleHold({ hours, deadline: null, mainsOnly: false }, time, true)).toBe(hold);
});

test('only working hours count toward a finish or a deadline', () => {
  expect(finishTime(night, at(5, 12), 10 * HOUR)).toBe(at(6, 23));
  expect(finishTime(null, at(5, 12), 10 * HOUR)).toBe(at(5, 22));
  expect(workingSeconds(night, at(5, 12), at(6, 12))).toBe(9 * HOUR);
  expect(workingSeconds(night, at(5, 12), at(5, 11))).toBe(0);
});

test('a job works in the time that those ahead of it leave', () => {
  const taken = workStretches(night, at(5, 20), 10 * HOUR);
  expect(workStretches(null, at(5, 20), 5 * HOUR, taken)).toEqual([
    { start: at(5, 20), end: at(5, 22) },
    { start: at(6, 7), end: at(6, 10) },
  ]);
  expect(workStretches(night, at(5, 20), HOUR, taken)).toEqual([
    { start: at(6, 23), end: at(7, 0) },
  ]);
  expect(workingSeconds(null, at(5, 20), at(6, 8), taken)).toBe(3 * HOUR);
});

test('the work done by a finish time is the work that was asked for', () => {
  const clock = fc.nat(23).map((hour) => `${String(hour).padStart(2, '0')}:30`);
  const property = fc.property(
    clock,
    clock,
    fc.nat(365 * 24),
    fc.nat(200 * HOUR),
    (from, to, hour, seconds) => {
      const finish = finishTime({ from, to }, at(1, hour), seconds);
      expect(workingSeconds({ from, to }, at(1, hour), finish)).toBe(seconds);
    },
  );
  fc.assert(property, { seed: 5 });
});
