import { z } from 'zod';
import { judge } from '../../completion/typed-answer';
import type { AnswerForm } from '../../protocol/answer-form';
import { emptyListing, noteError, refuseIfAny } from '../inputs/input';
import { batchLines } from '../inputs/json-lines';
import { readInputFile } from '../inputs/text-file';
import { pacer } from '../pace';
import { answered, failure, outcomeOf, responseShape, type Result } from '../result';
import type { BatchStore } from '../storage/store';

const outputFields = z.object({
  response: z.object({ status_code: z.int(), body: z.unknown().optional() }).nullable(),
  error: z.unknown().optional(),
});

/** Checks the whole file before it stores anything. Answers that the job already has are kept. */
export async function importResults(
  store: BatchStore,
  job: string,
  path: string,
): Promise<{ imported: number; alreadyDone: number }> {
  const pace = pacer();
  const errors = emptyListing();
  const form = store.jobs.get(job).answer;
  const results = new Map<number, Result>();
  for (const { customId, origin, fields } of batchLines(path, await readInputFile(path), errors)) {
    const ownId = customId.startsWith(`${job}/`) ? customId.slice(job.length + 1) : customId;
    const position = store.requests.positionOf(job, ownId);
    const result = readResult(fields);
    if (position === undefined) noteError(errors, `${origin}: "${customId}" is not of this job.`);
    else if (!result) noteError(errors, `${origin}: this is not a line of batch output.`);
    else results.set(position, form ? await judged(form, result) : result);
    await pace();
  }
  refuseIfAny(errors);
  if (results.size === 0) throw new Error(`${path} is empty.`);
  let imported = 0;
  for (const [position, result] of results) {
    if (store.results.record(job, position, result)) imported++;
    await pace();
  }
  return { imported, alreadyDone: results.size - imported };
}

/** A cluster's typed answer is checked as one of ours is. */
async function judged(form: AnswerForm, result: Result): Promise<Result> {
  if (result.status !== 200) return result;
  const { answer, finishReason } = outcomeOf({ response: JSON.stringify(result.body) });
  return {
    ...result,
    ...answered(result.body, await judge(form, answer, finishReason === 'length')),
  };
}

function readResult(fields: Record<string, unknown>): Result | undefined {
  const line = outputFields.safeParse(fields).data;
  if (!line) return undefined;
  const { status_code: status = 500, body: given } = line.response ?? {};
  if (status !== 200 || line.error) {
    const message = errorText(line.error ?? given) ?? `The cluster answered ${status}.`;
    const failed = failure(status === 200 ? 500 : status, 'cluster_error', message);
    return { ...failed, device: 'cluster' };
  }
  if (!responseShape.safeParse(given).data?.choices?.length) return undefined;
  const body = given as Result['body'];
  // Later versions of vLLM call it `reasoning`.
  for (const { message } of body.choices!) {
    if (message?.reasoning) message.reasoning_content ??= message.reasoning;
  }
  return { status, body, device: 'cluster' };
}

const errorText = (error: unknown): string | undefined => {
  const described = z.object({ message: z.string() }).transform(({ message }) => message);
  const wrapped = z.object({ error: described }).transform((outer) => outer.error);
  return z.union([z.string(), described, wrapped]).safeParse(error).data;
};
