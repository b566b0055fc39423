import { expect, onTestFinished, test, vi } from 'vitest';
import { withComingDeadline } from './ScheduleFields';

const at = (day: number, hour: number) => new Date(2030, 0, day, hour, 30).getTime();

test.each([
  [at(1, 7), at(4, 7)],
  [at(1, 22), at(3, 22)],
  [at(9, 7), at(9, 7)],
  [null, null],
])('a deadline that has passed becomes the next such time of day: %s', (deadline, coming) => {
  vi.setSystemTime(at(3, 12));
  onTestFinished(() => void vi.useRealTimers());
  expect(withComingDeadline({ deadline, hours: null, mainsOnly: false }).deadline).toBe(coming);
});
