import { z } from 'zod';
import { withoutIdleFields } from '../../completion/idle-fields';
import { samplingFields } from '../../completion/sampling-fields';
import { EFFORT_NAMES } from '../../protocol/text';
import { jsonObject } from '../../text/messages';
import { parseWith } from '../../text/validation';
import { blocksOf, ignored } from '../answers/fields';

const text = z.object({ type: z.literal('text'), text: z.string() });
const toolReference = z.object({ type: z.literal('tool_reference'), tool_name: z.string() });

const block = z.discriminatedUnion(
  'type',
  [
    text,
    z.object({ type: z.literal('thinking'), thinking: z.string() }),
    z.object({ type: z.literal('redacted_thinking') }),
    z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: jsonObject }),
    z.object({
      type: z.literal('tool_result'),
      tool_use_id: z.string(),
      content: blocksOf(
        'text',
        z.discriminatedUnion('type', [text, toolReference], 'Only text is supported'),
      ).nullish(),
      is_error: z.boolean().nullish(),
    }),
    z.object({
      type: z.enum(['tool_addition', 'tool_removal']),
      tool: z.object({ type: z.literal('tool_reference'), name: z.string() }),
    }),
  ],
  "Only text, thinking and the client's own tools are supported",
);
export type Block = z.output<typeof block>;

const tool = z.object({
  type: z.literal('custom', 'Only tools that the client runs are supported').nullish(),
  name: z.string(),
  description: z.string().optional(),
  input_schema: jsonObject,
  strict: z.boolean().optional(),
  defer_loading: z.boolean().nullish(),
});
export type Tool = z.output<typeof tool>;

const single = { disable_parallel_tool_use: z.boolean().nullish() };
const format = z.object({ type: z.literal('json_schema'), schema: jsonObject }).nullish();

const countBody = z.strictObject(
  {
    model: z.string('Expected the name of a model'),
    messages: z
      .array(
        z.object({
          role: z.enum(['user', 'assistant', 'system']),
          content: blocksOf('text', block),
        }),
      )
      .min(1),
    system: blocksOf('text', text).nullish(),
    tools: z.array(tool).nullish(),
    tool_choice: z
      .discriminatedUnion('type', [
        z.object({ type: z.enum(['auto', 'any', 'none']), ...single }),
        z.object({ type: z.literal('tool'), name: z.string(), ...single }),
      ])
      .nullish(),
    thinking: z
      .object({
        type: z.enum(['enabled', 'adaptive', 'disabled']),
        budget_tokens: z.int().nonnegative().nullish(),
        display: z.string().nullish(),
      })
      .nullish(),
    output_config: z.strictObject({ effort: z.enum(EFFORT_NAMES).nullish(), format }).nullish(),
    /** The earlier name of `output_config.format`. */
    output_format: format,
    context_management: z
      .object({
        edits: z.array(z.object({ keep: z.literal('all', 'Nothing is cleared here') })).nullish(),
      })
      .nullish(),
    cache_control: ignored,
    metadata: ignored,
    service_tier: ignored,
    speed: ignored,
    inference_geo: ignored,
    user_profile_id: ignored,
    workspace_id: ignored,
  },
  'The body must be a JSON object',
);

const messagesBody = countBody.extend({
  ...samplingFields.shape,
  max_tokens: z.int('Expected the most tokens to write').positive(),
  stop_sequences: z.array(z.string()).nullish(),
  stream: z.boolean().nullish(),
});

/** A request to count tokens lacks the fields that decide only the reply. */
export type MessagesBody = z.output<typeof countBody> & Partial<z.output<typeof messagesBody>>;

export function parseMessagesBody(body: unknown, purpose: 'answer' | 'count'): MessagesBody {
  const shape = purpose === 'answer' ? messagesBody : messagesBody.partial({ max_tokens: true });
  return parseWith(shape, withoutIdleFields(body, Object.keys(shape.shape)));
}
