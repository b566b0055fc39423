import type { DrafterShape, ModelShape } from '../../protocol/engine';
import { clamp } from '../../base/numbers';

/** `sharedTokens` lead the sequence and are paid for by the prefix it was forked from. */
export function sequenceBytes(shape: ModelShape, tokens: number, sharedTokens = 0): number {
  const pages = Math.ceil(tokens / shape.pageTokens) - Math.floor(sharedTokens / shape.pageTokens);
  const { windowPages = 0, windowPageBytes = 0 } = shape.drafter ?? {};
  const window = Math.min(pages, windowPages) * windowPageBytes;
  return shape.stateBytes + pages * shape.pageBytes + window;
}

/** One sequence's part in a step. */
export interface Rows {
  count: number;
  withLogits: number;
  /** It has no state of its own yet, so the copy that many rows work on becomes that state. */
  fresh: boolean;
  /** They end in drafts, so any leading part of them may be kept. */
  drafted?: boolean;
}

export const ONE_ROW: Rows = { count: 1, withLogits: 1, fresh: false };

export function workBytes(shape: ModelShape, { count, withLogits, fresh, drafted }: Rows): number {
  const many = count > shape.maxLoggedRows;
  const copy = many && !fresh ? shape.stateBytes : 0;
  const log = many && !drafted ? 0 : count * shape.loggedRowBytes;
  return count * shape.rowBytes + withLogits * logitRowBytes(shape) + copy + log;
}

/** What the drafter's pass takes for one sequence. Its block may start a page of the window. */
export function blockBytes(drafter: DrafterShape): number {
  return drafter.blockSize * drafter.rowBytes + drafter.sequenceBytes + drafter.windowPageBytes;
}

/** The most rows, up to `wanted`, that fit in `room`; 0 if none do. */
export function rowsThatFit(
  shape: ModelShape,
  room: number,
  wanted: number,
  { allLogits, fresh }: { allLogits: boolean; fresh: boolean },
): number {
  const perRow = shape.rowBytes + (allLogits ? logitRowBytes(shape) : 0);
  const rest = room - (allLogits ? 0 : logitRowBytes(shape));
  const onCopy = Math.min(wanted, Math.floor((rest - (fresh ? 0 : shape.stateBytes)) / perRow));
  if (onCopy > shape.maxLoggedRows) return onCopy;
  const logged = Math.floor(rest / (perRow + shape.loggedRowBytes));
  return clamp(logged, 0, Math.min(wanted, shape.maxLoggedRows));
}

/** JavaScript gets a copy, and the last step's copy may not have been collected yet. */
function logitRowBytes(shape: ModelShape): number {
  return shape.logitBytes + 2 * shape.vocabulary * Float32Array.BYTES_PER_ELEMENT;
}
