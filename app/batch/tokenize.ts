import { prepareRequest, type PreparedRequest } from '../completion/prepare';
import { sumBy } from '../base/numbers';
import { checkTokens, contextProblem } from '../engine/request-checks';
import { errorMessage } from '../protocol/messages';
import type { ModelInfo } from '../protocol/models';
import type { RenderOptions } from '../text/messages';
import type { ModelText } from '../text/model-text';
import { InvalidInput } from '../text/validation';
import { pacer } from './pace';
import { readRequest } from './request-body';
import type { JobRequest } from './storage/requests';

export interface JobModel {
  text: ModelText;
  info: ModelInfo;
}

/** Tokenizing 200 MB takes minutes, so about this much is counted and the rest is scaled from it. */
const COUNTED = { characters: 2_000_000, requests: 2000 };

/** Unless it is aborted, what goes wrong is the request's own fault, and is thrown as an `InvalidInput`. */
export async function tokenize(
  { text, info }: JobModel,
  request: JobRequest,
  rendering: RenderOptions,
): Promise<PreparedRequest> {
  try {
    const prepared = await prepareRequest(text, readRequest(request), rendering);
    const tooLong = contextProblem(prepared.prompt, info, { answerTokens: 1 });
    if (tooLong) throw new Error(tooLong);
    checkTokens(prepared.prompt, info.vocabulary);
    return prepared;
  } catch (error) {
    rendering.signal?.throwIfAborted();
    throw new InvalidInput(errorMessage(error));
  }
}

/** Sets each request's `promptTokens`, and the `problem` of any counted one that cannot run. */
export async function countTokens(
  model: JobModel,
  requests: JobRequest[],
  signal: AbortSignal,
): Promise<{ sharedTokens: number; estimated: boolean }> {
  const pace = pacer(signal);
  const runnable = requests.filter(({ problem }) => problem === null);
  const sample = evenSample(runnable);
  let shared: readonly number[] | undefined;
  for (const request of new Set([...sample, ...longest(runnable, model.info)])) {
    try {
      const { prompt } = await tokenize(model, request, { signal });
      request.promptTokens = prompt.length;
      shared = commonStart(shared ?? prompt, prompt);
    } catch (error) {
      request.problem = errorMessage(error);
    }
    await pace();
  }
  const counted = sample.filter(({ problem }) => problem === null);
  const density = sumBy(counted, ({ promptTokens }) => promptTokens) / sumBy(counted, size) || 1;
  const rest = runnable.filter(({ promptTokens, problem }) => !promptTokens && !problem);
  for (const request of rest) request.promptTokens = Math.ceil(size(request) * density);
  return { sharedTokens: shared?.length ?? 0, estimated: rest.length > 0 };
}

const size = ({ body }: JobRequest): number => body.length;

function evenSample(requests: JobRequest[]): JobRequest[] {
  const stride = Math.ceil(
    Math.max(sumBy(requests, size) / COUNTED.characters, requests.length / COUNTED.requests),
  );
  return requests.filter((_, index) => index % stride === 0);
}

/**
 * The longest requests, which are always counted so that one over the context is reported early.
 */
function longest(requests: JobRequest[], { contextLength }: ModelInfo): JobRequest[] {
  let characters = 0;
  return requests
    .filter((request) => size(request) >= contextLength)
    .sort((a, b) => size(b) - size(a))
    .filter((request) => (characters += size(request)) - size(request) < COUNTED.characters);
}

function commonStart(a: readonly number[], b: readonly number[]): readonly number[] {
  const end = a.findIndex((id, at) => id !== b[at]);
  return end < 0 ? a : a.slice(0, end);
}
