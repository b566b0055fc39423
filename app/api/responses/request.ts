import { z } from 'zod';
import { isObject } from '../../base/json';
import { withoutIdleFields } from '../../completion/idle-fields';
import { samplingFields } from '../../completion/sampling-fields';
import { EFFORT_NAMES } from '../../protocol/text';
import { jsonObject } from '../../text/messages';
import { parseWith } from '../../text/validation';
import { blocksOf, ignored } from '../answers/fields';

const texts = blocksOf(
  'input_text',
  z.object({
    type: z.enum(
      ['input_text', 'output_text', 'reasoning_text', 'summary_text', 'text'],
      'Only text is supported',
    ),
    text: z.string(),
  }),
);

const plainItems = [
  z.object({
    type: z.literal('message'),
    role: z.enum(['user', 'assistant', 'system', 'developer']),
    content: texts,
  }),
  z.object({ type: z.literal('reasoning'), content: texts.nullish(), summary: texts.nullish() }),
  z.object({
    type: z.literal('function_call'),
    call_id: z.string(),
    name: z.string(),
    namespace: z.string().nullish(),
    arguments: z.string(),
  }),
  z.object({ type: z.literal('function_call_output'), call_id: z.string(), output: texts }),
] as const;
export type Item = z.output<(typeof plainItems)[number]>;

/** Messages and references may leave their type out. */
function typed(given: unknown): unknown {
  if (!isObject(given) || given.type) return given;
  return { ...given, type: 'id' in given && !('role' in given) ? 'item_reference' : 'message' };
}

const item = z.preprocess(
  typed,
  z.discriminatedUnion(
    'type',
    [...plainItems, z.object({ type: z.literal('item_reference'), id: z.string() })],
    'Only messages, reasoning, and function calls with their outputs are supported',
  ),
);

const ONLY_FUNCTIONS = 'Only function tools, which the client runs, are supported';
const functionTool = z.object({
  type: z.literal('function', ONLY_FUNCTIONS),
  name: z.string(),
  description: z.string().nullish(),
  parameters: jsonObject.nullish(),
  strict: z.boolean().nullish(),
});
export type FunctionTool = z.output<typeof functionTool>;

const tool = z.discriminatedUnion(
  'type',
  [
    functionTool,
    z.object({
      type: z.literal('namespace'),
      name: z.string(),
      description: z.string().nullish(),
      tools: z.array(functionTool),
    }),
    // Codex's default. It may search only the server's own index, and we have none.
    z.object({
      type: z.literal('web_search'),
      external_web_access: z.literal(false, 'This server cannot search the web'),
    }),
  ],
  ONLY_FUNCTIONS,
);

const format = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['text', 'json_object']) }),
  z.object({
    type: z.literal('json_schema'),
    name: z.string().optional(),
    schema: jsonObject,
    strict: z.boolean().nullish(),
  }),
]);

const NO_LOGPROBS = 'Only /v1/chat/completions gives log-probabilities';

const responsesBody = z.strictObject(
  {
    ...samplingFields.shape,
    model: z.string('Expected the name of a model'),
    input: z.preprocess(
      (given) => (typeof given === 'string' ? [{ role: 'user', content: given }] : given),
      z.array(item, 'Expected text or a list of items'),
    ),
    instructions: z.string().nullish(),
    previous_response_id: z.string().nullish(),
    store: z.boolean().nullish(),
    stream: z.boolean().nullish(),
    tools: z.array(tool).nullish(),
    tool_choice: z
      .union(
        [
          z.enum(['auto', 'required', 'none']),
          z.object({ type: z.literal('function'), name: z.string() }),
        ],
        'Expected "auto", "required", "none" or a function with its name',
      )
      .nullish(),
    parallel_tool_calls: z.boolean().nullish(),
    reasoning: z
      .object({ effort: z.enum(EFFORT_NAMES).nullish(), summary: z.string().nullish() })
      .nullish(),
    text: z.object({ format: format.nullish() }).nullish(),
    max_output_tokens: z.int().positive().nullish(),
    background: z.literal(false, 'Only false is supported: send a batch instead').nullish(),
    include: z
      .array(z.string().refine((name) => !name.endsWith('logprobs'), NO_LOGPROBS))
      .nullish(),
    top_logprobs: z.literal(0, NO_LOGPROBS).nullish(),
    /** A prompt past the context is refused either way. */
    truncation: z.enum(['auto', 'disabled']).nullish(),
    metadata: jsonObject.nullish(),
    /** Counts only the calls of a server's own tools. */
    max_tool_calls: ignored,
    stream_options: ignored,
    client_metadata: ignored,
    user: ignored,
    service_tier: ignored,
    safety_identifier: ignored,
    prompt_cache_key: ignored,
    prompt_cache_options: ignored,
    prompt_cache_retention: ignored,
  },
  'The body must be a JSON object',
);
export type ResponsesBody = z.output<typeof responsesBody>;

export function parseResponsesBody(body: unknown): ResponsesBody {
  return parseWith(responsesBody, withoutIdleFields(body, Object.keys(responsesBody.shape)));
}
