import type { Limits } from '../generation';
import type { Priority, Run } from '../run';

/** The requests that may take part in the next step. They have one model and one set of limits. */
export interface Round {
  priority: Priority;
  model: string;
  limits: Limits;
  /** In order of arrival; at most `width` of them run at once. */
  runs: Run[];
  width: number;
  /** Every other request. Those in memory are parked if they are in the way. */
  others: Run[];
  /** Aborts when the round should give way at once. */
  signal: AbortSignal;
}
