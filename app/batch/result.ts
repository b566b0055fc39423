import { z } from 'zod';
import type { Verdict } from '../completion/typed-answer';
import type { Device, Trunk } from '../protocol/gpu';

const text = z.string().nullish();

/** As much of an OpenAI response, or of its error, as jobs read. A cluster's is checked by it. */
export const responseShape = z.object({
  choices: z
    .array(
      z.object({
        finish_reason: text,
        /** A label's, among the job's labels. */
        probability: z.number().optional(),
        text,
        message: z
          .object({
            content: text,
            reasoning_content: text,
            reasoning: text,
            tool_calls: z.array(z.unknown()).nullish(),
          })
          .optional(),
      }),
    )
    .optional(),
  usage: z.object({ prompt_tokens: z.int(), completion_tokens: z.int().nullish() }).nullish(),
  error: z.looseObject({ message: z.string(), code: z.string() }).optional(),
});
type ResponseBody = z.output<typeof responseShape>;

export interface Result {
  /** As in HTTP. */
  status: number;
  body: ResponseBody;
  /** Null if the request was refused before it ran. */
  device: Device | 'cluster' | null;
  trunk?: Trunk;
}

export function failure(status: number, code: string, message: string): Result {
  const type = status < 500 ? 'invalid_request_error' : 'server_error';
  return { status, body: { error: { message, type, param: null, code } }, device: null };
}

export function invalidRequest(origin: string, problem: string): Result {
  return failure(400, 'invalid_request', `${origin}: ${problem}`);
}

/** A typed answer that is cut off or invalid is a failure, which keeps what was written. */
export function answered(
  body: ResponseBody,
  ...verdicts: Verdict[]
): Pick<Result, 'status' | 'body'> {
  const problem = verdicts.find((verdict) => verdict.problem)?.problem;
  if (problem)
    return { status: 422, body: { ...body, ...failure(422, problem.code, problem.message).body } };
  return {
    status: 200,
    body: {
      ...body,
      choices: body.choices?.map((choice, index) => ({
        ...choice,
        probability: verdicts[index]?.probability,
      })),
    },
  };
}

/** A request's response as JSON text, or null while it has none. */
interface StoredResult {
  response: string | null;
}

export function storedResponse({ response }: StoredResult): ResponseBody {
  return response === null ? {} : (JSON.parse(response) as ResponseBody);
}

export interface Outcome {
  answer: string;
  reasoning: string;
  error: string;
  probability: number | null;
  finishReason: string | null;
  promptTokens: number | null;
  outputTokens: number;
}

/** A result as people read it. Everything is empty while there is none. */
export function outcomeOf(request: StoredResult): Outcome {
  const { choices, usage, error } = storedResponse(request);
  const choice = choices?.[0];
  const calls = choice?.message?.tool_calls ?? [];
  const answer = [
    choice?.text ?? choice?.message?.content,
    ...calls.map((call) => JSON.stringify(call)),
  ];
  return {
    answer: answer.filter(Boolean).join('\n'),
    reasoning: choice?.message?.reasoning_content ?? '',
    error: error?.message ?? '',
    probability: choice?.probability ?? null,
    finishReason: choice?.finish_reason ?? null,
    promptTokens: usage?.prompt_tokens ?? null,
    outputTokens: usage?.completion_tokens ?? 0,
  };
}
