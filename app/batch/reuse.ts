import { createHash } from 'node:crypto';
import type { AnswerForm } from '../protocol/answer-form';
import type { Numerics } from '../protocol/gpu';
import { pacer } from './pace';
import type { Reuse } from './storage/answers';
import type { JobRequest } from './storage/requests';
import type { BatchStore } from './storage/store';

/** All that decides an answer, apart from the request itself. */
export interface Conditions extends Numerics {
  revision: string;
  answer: AnswerForm | null;
}

/** A request's body holds its prompt, settings and seed. */
export function answerKey(
  { revision, device, trunk, answer }: Conditions,
  { url, body }: JobRequest,
): string {
  return createHash('sha256')
    .update(JSON.stringify([revision, device, trunk, answer, url]))
    .update(body)
    .digest('base64');
}

/** The requests that some job has answered already. */
export async function findReusable(
  { answers }: BatchStore,
  conditions: Conditions,
  requests: JobRequest[],
  signal: AbortSignal,
): Promise<Reuse[]> {
  const pace = pacer(signal);
  const found: Reuse[] = [];
  for (const [position, request] of requests.entries()) {
    const key = answerKey(conditions, request);
    if (request.problem === null && answers.has(key)) found.push({ position, key });
    await pace();
  }
  return found;
}
