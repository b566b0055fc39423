import { z } from 'zod';
import { reasoningEffort } from '../protocol/text';
import { chatMessage, jsonObject, textContent } from '../text/messages';
import { InvalidInput, parseWith } from '../text/validation';
import { withoutIdleFields } from './idle-fields';
import { samplingFields } from './sampling-fields';

export const CHAT_URL = '/v1/chat/completions';
export const TEXT_URL = '/v1/completions';

/** Some sixteen characters for each token of the longest context. */
export const MAX_BODY_LENGTH = 16_000_000;
const MAX_MESSAGES = 20_000;
const MAX_CHOICES = 128;
const MAX_STOP_STRINGS = 16;
const MAX_STOP_LENGTH = 1000;

/** A field that is accepted only with the value that changes nothing. */
const only = (value: number | boolean): z.ZodType<unknown> =>
  z.literal(value, `Only ${value} is supported`).nullish();
const ignored = z.unknown().optional();
const absent = z.null('This field is not supported').optional();
const tokenLimit = z
  .int()
  .refine((count) => count > 0 || count === -1, 'Expected 1 or more, or -1 for no limit')
  .nullish();
const stopString = z.string().max(MAX_STOP_LENGTH);
const tokenIds = z.array(z.int().nonnegative()).min(1);

const namedFunction = z.object({
  type: z.literal('function'),
  function: z.object({ name: z.string() }),
});
/** Checked without being rebuilt, since a tool reaches the prompt with its keys in the given order. */
const tool = jsonObject.refine(
  (given) => namedFunction.safeParse(given).success,
  'Expected a tool of type "function", with a name',
);

const responseFormat = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['text', 'json_object']) }),
  z.object({ type: z.literal('json_schema'), json_schema: jsonObject }),
]);

const commonFields = {
  ...samplingFields.shape,
  model: z.string().optional(),
  max_tokens: tokenLimit,
  stop: z
    .union(
      [stopString, z.array(stopString).max(MAX_STOP_STRINGS)],
      `Expected a string or up to ${MAX_STOP_STRINGS} of them`,
    )
    .nullish(),
  n: z.int().min(1).max(MAX_CHOICES).nullish(),
  prediction: z.object({ type: z.literal('content'), content: textContent }).nullish(),
  stream: only(false),
  stream_options: absent,
  user: ignored,
};

const chatBody = z.strictObject({
  ...commonFields,
  tools: z.array(tool).nullish(),
  tool_choice: z
    .union(
      [z.enum(['auto', 'required', 'none']), namedFunction],
      'Expected "auto", "required", "none" or a function with its name',
    )
    .nullish(),
  parallel_tool_calls: z.boolean().nullish(),
  response_format: responseFormat.nullish(),
  messages: z
    .array(
      chatMessage.extend({
        role: z
          .enum([...chatMessage.shape.role.options, 'developer'])
          .transform((role) => (role === 'developer' ? 'system' : role)),
        /** Moonshot's way to say `continue_final_message`. */
        partial: ignored,
      }),
    )
    .min(1)
    .max(MAX_MESSAGES),
  continue_final_message: z.boolean().nullish(),
  add_generation_prompt: z.boolean().nullish(),
  chat_template_kwargs: z
    .looseObject({
      enable_thinking: z.boolean().nullish(),
      thinking: z.boolean().nullish(),
      thinking_effort: reasoningEffort.nullish(),
      reasoning_effort: reasoningEffort.nullish(),
    })
    .nullish(),
  max_completion_tokens: tokenLimit,
  reasoning_effort: reasoningEffort.nullish(),
  /** vLLM's name for a cap on reasoning tokens. */
  thinking_token_budget: z.int().nonnegative().nullish(),
  logprobs: only(false),
  top_logprobs: only(0),
  modalities: z.array(z.literal('text', 'Only "text" is supported')).nullish(),
  /** A hint that none of our models was trained on. */
  verbosity: z.enum(['low', 'medium', 'high']).nullish(),
  metadata: ignored,
  store: ignored,
  service_tier: ignored,
  prompt_cache_key: ignored,
  prompt_cache_retention: ignored,
  safety_identifier: ignored,
});

const onePrompt = z.union([z.string().min(1), tokenIds]);

const textBody = z.strictObject({
  ...commonFields,
  prompt: z.union(
    [onePrompt, z.tuple([onePrompt]).transform(([prompt]) => prompt)],
    'Expected one prompt, as text or as token ids',
  ),
  logprobs: absent,
});

export type ChatBody = z.output<typeof chatBody>;

export type OpenAiRequest =
  | { url: typeof CHAT_URL; body: ChatBody }
  | { url: typeof TEXT_URL; body: z.output<typeof textBody> };

function parseBody<Shape extends z.ZodObject>(shape: Shape, body: unknown): z.output<Shape> {
  return parseWith(shape, withoutIdleFields(body, Object.keys(shape.shape)));
}

/** Throws an `InvalidInput` that names any field we can't honour. */
export function parseRequest(url: string, body: unknown): OpenAiRequest {
  if (url !== CHAT_URL && url !== TEXT_URL) {
    throw new InvalidInput(`Expected ${CHAT_URL} or ${TEXT_URL}`, 'url');
  }
  const request: OpenAiRequest =
    url === CHAT_URL
      ? { url, body: parseBody(chatBody, body) }
      : { url, body: parseBody(textBody, body) };
  if (JSON.stringify(body).length > MAX_BODY_LENGTH) {
    throw new InvalidInput(`The body is over the limit of ${MAX_BODY_LENGTH / 1e6} MB`);
  }
  return request;
}
