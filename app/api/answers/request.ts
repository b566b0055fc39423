import { z } from 'zod';
import { CHAT_URL, parseRequest, type OpenAiRequest } from '../../completion/openai-request';
import { InvalidInput, parseWith } from '../../text/validation';

const topCount = z.int().min(0).max(20).nullish();

/** The fields that a job's requests cannot have. The rest are the same for both. */
const liveFields = z.looseObject(
  {
    model: z.string('Expected the name of a model'),
    stream: z.boolean().nullish(),
    stream_options: z
      .strictObject({
        include_usage: z.boolean().nullish(),
        include_obfuscation: z.literal(false, 'Only false is supported').nullish(),
      })
      .nullish(),
  },
  'The body must be a JSON object',
);
const chatChances = z.looseObject({ logprobs: z.boolean().nullish(), top_logprobs: topCount });
const textChances = z.looseObject({ logprobs: topCount });

/** All that decides the work on a request, whichever route it came by. */
export type LiveRequest = OpenAiRequest & { model: string; topChances?: number };

function takeChances(url: string, body: unknown): { topChances?: number; rest: unknown } {
  if (url !== CHAT_URL) {
    const { logprobs, ...rest } = parseWith(textChances, body);
    return { topChances: logprobs ?? undefined, rest };
  }
  const { logprobs, top_logprobs: top, ...rest } = parseWith(chatChances, body);
  if (top && !logprobs) throw new InvalidInput('It needs logprobs to be true', 'top_logprobs');
  return { topChances: logprobs ? (top ?? 0) : undefined, rest };
}

export function parseLiveRequest(
  url: string,
  body: unknown,
): { request: LiveRequest; stream: boolean; streamsUsage: boolean } {
  const { model, stream, stream_options: options, ...others } = parseWith(liveFields, body);
  const { topChances, rest } = takeChances(url, others);
  return {
    request: { ...parseRequest(url, rest), model, topChances },
    stream: stream ?? false,
    streamsUsage: options?.include_usage ?? false,
  };
}

/** For another route's body, once it is translated. */
export function liveChatRequest(model: string, body: object): LiveRequest {
  return { ...parseRequest(CHAT_URL, body), model };
}
