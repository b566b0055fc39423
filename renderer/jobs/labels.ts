import type { BadgeProps } from '@radix-ui/themes';
import type { Cell } from '../../app/protocol/answer-form';
import type { JobState, JobSummary, RequestState, ResultRow } from '../../app/protocol/batch';

export const STATES: Record<
  JobState | RequestState | 'cutOff' | 'partlyFailed',
  { label: string; color: BadgeProps['color'] }
> = {
  queued: { label: 'Queued', color: 'gray' },
  running: { label: 'Running', color: 'blue' },
  waiting: { label: 'Waiting', color: 'amber' },
  paused: { label: 'Paused', color: 'amber' },
  cancelled: { label: 'Cancelled', color: 'gray' },
  done: { label: 'Done', color: 'green' },
  pending: { label: 'To do', color: 'gray' },
  succeeded: { label: 'Answered', color: 'green' },
  cutOff: { label: 'Cut off', color: 'amber' },
  partlyFailed: { label: 'Partly failed', color: 'amber' },
  failed: { label: 'Failed', color: 'red' },
};

export function shownJobState({ state, succeeded, failed }: JobSummary): keyof typeof STATES {
  if (state !== 'done' || failed === 0) return state;
  return succeeded > 0 ? 'partlyFailed' : 'failed';
}

export function shownRequestState({ state, cutOff }: ResultRow): keyof typeof STATES {
  return cutOff ? 'cutOff' : state;
}

/** In a job with labels, the only number is the probability. */
export function formatCell({ answerKind }: JobSummary, cell: Cell): string {
  if (typeof cell === 'boolean') return cell ? 'Yes' : 'No';
  if (typeof cell === 'number' && answerKind === 'labels') return `${(100 * cell).toFixed(1)}%`;
  return String(cell ?? '');
}

const HALF_DAY_MS = 12 * 3600_000;

/** The time alone if it is near, and otherwise the date too. */
export function formatMoment(time: number): string {
  const near = Math.abs(time - Date.now()) < HALF_DAY_MS;
  const date = near ? {} : ({ month: 'short', day: 'numeric' } as const);
  return new Date(time).toLocaleString(undefined, { ...date, hour: 'numeric', minute: '2-digit' });
}
