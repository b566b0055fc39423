import { nextClockTime, type Schedule } from '../protocol/batch';

type Hours = Schedule['hours'];

export interface Stretch {
  start: number;
  end: number;
}

/** The stretch of the set hours that `time` is in, or else the next one. */
function nextStretch(hours: Hours, time: number): Stretch {
  if (!hours) return { start: time, end: Infinity };
  const start = nextClockTime(hours.from, time);
  const end = nextClockTime(hours.to, time);
  return { start: end <= start ? time : start, end };
}

/** Why the schedule keeps a job from running now, if it does. */
export function scheduleHold(schedule: Schedule, time: number, onMains: boolean): string | null {
  const { hours, mainsOnly } = schedule;
  if (hours && nextStretch(hours, time).start > time) return `Waiting until ${hours.from}`;
  return mainsOnly && !onMains ? 'Waiting for mains power' : null;
}

/** The time from `from` on that is within the set hours and not taken by other jobs. */
function* freeStretches(hours: Hours, from: number, taken: Stretch[]): Generator<Stretch> {
  const busy = taken.toSorted((a, b) => a.start - b.start);
  for (let time = from; time < Infinity;) {
    const { start, end } = nextStretch(hours, time);
    const next = busy.find((other) => other.end > start && other.start < end);
    if (!next || next.start > start) yield { start, end: next?.start ?? end };
    time = next?.end ?? end;
  }
}

/** The seconds between two moments in which a job may work. */
export function workingSeconds(
  hours: Hours,
  from: number,
  to: number,
  taken: Stretch[] = [],
): number {
  let total = 0;
  for (const { start, end } of freeStretches(hours, from, taken)) {
    if (start >= to) break;
    total += Math.min(end, to) - start;
  }
  return total / 1000;
}

/** When that much work is done, if it may start at `from`. */
export function workStretches(
  hours: Hours,
  from: number,
  seconds: number,
  taken: Stretch[] = [],
): Stretch[] {
  const stretches: Stretch[] = [];
  let left = seconds * 1000;
  for (const { start, end } of freeStretches(hours, from, taken)) {
    stretches.push({ start, end: Math.min(end, start + left) });
    left -= end - start;
    if (!(left > 0)) break;
  }
  return stretches;
}
