import { z } from 'zod';
import type { JsonObject } from '../base/json';

export const jsonObject = z.record(z.string(), z.unknown());

const textPart = z.object({
  type: z.literal('text', 'Only text parts are supported'),
  text: z.string(),
});

export const textContent = z.union([z.string(), z.array(textPart)], 'Expected text or text parts');

const toolCall = z.object({
  id: z.string().optional(),
  type: z.literal('function').optional(),
  function: z.object({
    name: z.string(),
    arguments: z.union([z.string(), jsonObject]).nullish(),
  }),
});

export const chatMessage = z.object({
  role: z.enum(['system', 'user', 'assistant', 'tool']),
  content: textContent.nullish(),
  name: z.string().nullish(),
  reasoning_content: z.string().nullish(),
  reasoning: z.string().nullish(),
  tool_calls: z.array(toolCall).nullish(),
  tool_call_id: z.string().nullish(),
  tool: z.string().nullish(),
  tools: z.array(jsonObject).nullish(),
});

/** As lenient as Moonshot's encoder: a choice or format that it doesn't know adds nothing. */
export const chatOptions = z.object({
  thinking: z.boolean().optional(),
  thinking_effort: z.string().nullish(),
  tools: z.array(jsonObject).nullish(),
  tool_choice: z.union([z.string(), jsonObject]).nullish(),
  response_format: z.object({ type: z.string(), json_schema: jsonObject.optional() }).nullish(),
  add_generation_prompt: z.boolean().optional(),
  /** More variables for a Jinja template. */
  variables: jsonObject.optional(),
});

/** OpenAI's message, which for an assistant may also carry the ids that the model sampled. */
export type ChatMessage = z.output<typeof chatMessage> & {
  /**
   * Stands in for the text, so that the next prompt extends the last one exactly. The ids must be
   * this model's, without the stop token. They are ignored if `thinking` has changed since.
   */
  sampled?: { ids: readonly number[]; thinking: boolean };
};

export interface RenderOptions {
  /** The time, in ms, for templates that state the date. Fix it to get the same prompt tomorrow. */
  now?: number;
  /** Stops a template that is taking long. */
  signal?: AbortSignal;
}

/**
 * `thinking` and `add_generation_prompt` default to true, though DeepSeek adds no prompt after an
 * assistant's message unless it is asked to. K3's own default effort is `max`, and DeepSeek's `low`.
 */
export type ChatOptions = z.output<typeof chatOptions> & RenderOptions;

export type RequestedCall = z.output<typeof toolCall>;

export function textParts({ content }: Pick<ChatMessage, 'content'>): string[] {
  return typeof content === 'string' ? [content] : (content ?? []).map((part) => part.text);
}

/** Moonshot's encoder looks in all three places. */
export function formatSchema({ json_schema: given }: { json_schema?: JsonObject }): unknown {
  return given?.schema ?? given?.json_schema ?? given;
}

export function reasoningOf(message: ChatMessage): string {
  return message.reasoning_content || message.reasoning || '';
}

export function sampledIds(
  { role, sampled }: ChatMessage,
  { thinking = true }: ChatOptions,
): readonly number[] | undefined {
  return role === 'assistant' && sampled?.thinking === thinking ? sampled.ids : undefined;
}

/** Undefined if the model may call none. */
export function offeredTools({ tools, tool_choice }: ChatOptions): JsonObject[] | undefined {
  return tools?.length && tool_choice !== 'none' ? tools : undefined;
}
