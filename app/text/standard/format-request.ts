import { formatSchema, textParts, type ChatMessage, type ChatOptions } from '../messages';

/** Templates know no `response_format`, so it is asked for in words, after the last message's. */
export function withFormatRequest(
  messages: readonly ChatMessage[],
  { response_format: format }: ChatOptions,
): readonly ChatMessage[] {
  if (format?.type !== 'json_object' && format?.type !== 'json_schema') return messages;
  const request =
    format.type === 'json_object'
      ? 'Answer with a JSON object.'
      : `Answer with JSON that satisfies this JSON Schema:\n${JSON.stringify(formatSchema(format))}`;
  const last = messages.at(-1);
  if (!last || last.role === 'assistant') return [...messages, { role: 'user', content: request }];
  return messages.with(-1, { ...last, content: `${textParts(last).join('')}\n\n${request}` });
}
