import { z } from 'zod';
import { reasoningEffort } from '../protocol/text';
import { chatMessage, jsonObject, type RenderOptions } from '../text/messages';
import type { ModelText } from '../text/model-text';
import { InvalidInput, parseWith } from '../text/validation';
import type { CompletionRequest } from './complete';
import { effortOptions, samplingFor } from './settings';

export const CHAT_URL = '/v1/chat/completions';
export const TEXT_URL = '/v1/completions';

/** Some sixteen characters for each token of the longest context. */
export const MAX_BODY_LENGTH = 16_000_000;
const MAX_MESSAGES = 20_000;
const MAX_STOP_STRINGS = 16;
const MAX_STOP_LENGTH = 1000;
/** OpenAI's default for plain completions. */
const DEFAULT_TEXT_TOKENS = 16;

/** A field that is accepted only with the value that changes nothing. */
const only = (value: number | boolean): z.ZodType<unknown> =>
  z.literal(value, `Only ${value} is supported`).nullish();
const ignored = z.unknown().optional();
const absent = z.null('This field is not supported').optional();
const tokenCount = z.int().positive().nullish();
const stopString = z.string().min(1).max(MAX_STOP_LENGTH);
const tokenIds = z.array(z.int().nonnegative()).min(1);

const functionTool = z.object({
  type: z.literal('function'),
  function: z.object({ name: z.string() }),
});
/** Checked without being rebuilt, since a tool reaches the prompt with its keys in the given order. */
const tool = jsonObject.refine(
  (given) => functionTool.safeParse(given).success,
  'Expected a tool of type "function", with a name',
);

const responseFormat = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['text', 'json_object']) }),
  z.object({ type: z.literal('json_schema'), json_schema: jsonObject }),
]);

const commonFields = {
  model: z.string().optional(),
  max_tokens: tokenCount,
  temperature: z.number().min(0).max(2).nullish(),
  top_p: z.number().min(0).max(1).nullish(),
  seed: z.int().nullish(),
  stop: z
    .union(
      [stopString, z.array(stopString).max(MAX_STOP_STRINGS)],
      `Expected a string or up to ${MAX_STOP_STRINGS} of them`,
    )
    .nullish(),
  n: only(1),
  stream: only(false),
  stream_options: absent,
  presence_penalty: only(0),
  frequency_penalty: only(0),
  logit_bias: z.strictObject({}).nullish(),
  user: ignored,
};

const chatBody = z.strictObject({
  ...commonFields,
  tools: z.array(tool).nullish(),
  tool_choice: z.enum(['auto', 'required', 'none']).nullish(),
  response_format: responseFormat.nullish(),
  messages: z
    .array(
      chatMessage.extend({
        role: z
          .enum([...chatMessage.shape.role.options, 'developer'])
          .transform((role) => (role === 'developer' ? 'system' : role)),
      }),
    )
    .min(1)
    .max(MAX_MESSAGES),
  max_completion_tokens: tokenCount,
  reasoning_effort: reasoningEffort.nullish(),
  /** vLLM's name for a cap on reasoning tokens. */
  thinking_token_budget: z.int().nonnegative().nullish(),
  parallel_tool_calls: only(true),
  logprobs: only(false),
  top_logprobs: only(0),
  metadata: ignored,
  store: ignored,
  service_tier: ignored,
  prompt_cache_key: ignored,
  safety_identifier: ignored,
});

const onePrompt = z.union([z.string().min(1), tokenIds]);

const textBody = z.strictObject({
  ...commonFields,
  prompt: z.union(
    [onePrompt, z.tuple([onePrompt]).transform(([prompt]) => prompt)],
    'Expected one prompt, as text or as token ids',
  ),
  best_of: only(1),
  echo: only(false),
  logprobs: absent,
  suffix: absent,
});

export type OpenAiRequest =
  | { url: typeof CHAT_URL; body: z.output<typeof chatBody> }
  | { url: typeof TEXT_URL; body: z.output<typeof textBody> };

/** What a body decides of a completion. The caller adds the model, a signal and the like. */
export type PreparedRequest = Pick<
  CompletionRequest,
  'prompt' | 'format' | 'stop' | 'maxTokens' | 'maxReasoningTokens' | 'sampling'
> & {
  /** Whether reasoning was asked for. */
  thinking: boolean;
};

/** Throws an `InvalidInput` that names any field we can't honour. */
export function parseRequest(url: string, body: unknown): OpenAiRequest {
  if (url !== CHAT_URL && url !== TEXT_URL) {
    throw new InvalidInput(`Expected ${CHAT_URL} or ${TEXT_URL}`, 'url');
  }
  const request: OpenAiRequest =
    url === CHAT_URL
      ? { url, body: parseWith(chatBody, body) }
      : { url, body: parseWith(textBody, body) };
  if (JSON.stringify(body).length > MAX_BODY_LENGTH) {
    throw new InvalidInput(`The body is over the limit of ${MAX_BODY_LENGTH / 1e6} MB`);
  }
  return request;
}

/** Tokenizes a request. */
export async function prepareRequest(
  text: ModelText,
  { url, body }: OpenAiRequest,
  rendering: RenderOptions = {},
): Promise<PreparedRequest> {
  const common = {
    stop: [body.stop ?? []].flat(),
    sampling: samplingFor(text, { ...body, topP: body.top_p }),
  };
  if (url === TEXT_URL) {
    const prompt =
      typeof body.prompt === 'string' ? await text.encodePrompt(body.prompt) : body.prompt;
    return {
      ...common,
      prompt,
      format: 'plain',
      thinking: false,
      maxTokens: body.max_tokens ?? DEFAULT_TEXT_TOKENS,
    };
  }
  const { messages, tools, tool_choice, response_format } = body;
  const effort = effortOptions(body.reasoning_effort ?? 'low');
  return {
    ...common,
    prompt: await text.renderChat(messages, {
      ...effort,
      tools,
      tool_choice,
      response_format,
      ...rendering,
    }),
    format: 'chat',
    thinking: effort.thinking === true,
    maxTokens: body.max_completion_tokens ?? body.max_tokens ?? Number.MAX_SAFE_INTEGER,
    maxReasoningTokens: body.thinking_token_budget ?? undefined,
  };
}
