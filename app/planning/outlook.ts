import type { CostBasis } from '../engine/cost/basis';
import { projectChat, projectJob } from '../engine/cost/projections';
import { BudgetTooSmall } from '../engine/memory/plan';
import { NIGHT, PAGE_TOKENS, type Outlook } from '../protocol/planning';
import { InvalidInput } from '../text/validation';

/** More than any night gets through. */
const ENDLESS_REQUESTS = 1e7;

/** Null where the memory is too small for what is projected. */
export function ifItFits<Result>(project: () => Result): Result | null {
  try {
    return project();
  } catch (error) {
    if (error instanceof BudgetTooSmall || error instanceof InvalidInput) return null;
    throw error;
  }
}

/** A mean over many nights: files end in waves, so one night's count jumps with small changes. */
function filesPerNight(basis: CostBasis, contextLength: number): number | null {
  const { hours, promptTokens, outputTokens } = NIGHT;
  if (promptTokens + outputTokens > contextLength) return null;
  const files = { requests: ENDLESS_REQUESTS, promptTokens, outputTokens, sharedTokens: 0 };
  return ifItFits(() =>
    Math.round((ENDLESS_REQUESTS * hours * 3600) / projectJob(basis, files).seconds),
  );
}

export function outlookOf(basis: CostBasis, contextLength: number): Outlook {
  const chat = projectChat(basis, { promptTokens: PAGE_TOKENS });
  return {
    tokensPerSecond: chat.tokensPerSecond,
    bottleneck: chat.decodeBottleneck,
    secondsToReadPage: chat.secondsToFirstToken,
    secondsToWritePage: PAGE_TOKENS / chat.tokensPerSecond,
    filesPerNight: filesPerNight(basis, contextLength),
  };
}
