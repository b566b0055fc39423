import type { BadgeProps } from '@radix-ui/themes';
import type { Cell } from '../../app/protocol/answer-form';
import type { JobState, JobSummary, RequestState } from '../../app/protocol/batch';

export const STATES: Record<
  JobState | RequestState,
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
  failed: { label: 'Failed', color: 'red' },
};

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
