import { z } from 'zod';
import { chatMessage, jsonObject } from '../messages';
import type { ModelText } from '../model-text';
import { parseWith } from '../validation';

const encoderArguments = z.object({
  messages: z.array(
    chatMessage.extend({ response_format: jsonObject.nullish(), wo_eos: z.boolean().nullish() }),
  ),
  options: z.object({
    thinking_mode: z.enum(['thinking', 'chat']),
    reasoning_effort: z.string().nullish(),
    drop_thinking: z.boolean().optional(),
  }),
});

/** Renders a chat that is given as DeepSeek's own encoder takes it. */
export async function renderEncoderArguments(text: ModelText, json: unknown): Promise<number[]> {
  const { messages, options } = parseWith(encoderArguments, json);
  const schema = messages.find((message) => message.response_format)?.response_format;
  const ids = await text.renderChat(messages, {
    thinking: options.thinking_mode === 'thinking',
    thinking_effort: options.reasoning_effort,
    response_format: schema && { type: 'json_schema', json_schema: { schema } },
    variables: { drop_thinking: options.drop_thinking },
  });
  const last = messages.at(-1);
  return last?.role === 'assistant' && last.wo_eos ? ids.slice(0, -1) : ids;
}
