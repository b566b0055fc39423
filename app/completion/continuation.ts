import { reasoningOf, textParts, type ChatMessage } from '../text/messages';
import type { ModelText } from '../text/model-text';
import { InvalidInput } from '../text/validation';
import type { ChatBody } from './openai-request';

/** The messages to reply to, and the reply's beginning if the request gives one. */
export function splitBegun(body: ChatBody): { history: ChatMessage[]; begun?: ChatMessage } {
  const { messages, continue_final_message: continues } = body;
  const last = messages.at(-1)!;
  if (continues && last.role !== 'assistant') {
    throw new InvalidInput("The last message must be the assistant's", 'continue_final_message');
  }
  if (last.role !== 'assistant' || !(continues || last.partial === true)) {
    if (body.add_generation_prompt !== false) return { history: messages };
    throw new InvalidInput('It can be false only to continue a message', 'add_generation_prompt');
  }
  if (last.tool_calls?.length) {
    // Requests with `partial` must keep working, whatever else they hold.
    if (!continues) return { history: messages };
    const field = `messages[${messages.length - 1}].tool_calls`;
    throw new InvalidInput('A message that has called tools cannot be continued', field);
  }
  return { history: messages.slice(0, -1), begun: last };
}

/**
 * The tokens with which the model would have written `begun` after `prompt`. With no text after
 * it, its reasoning is left open.
 */
export async function begunIds(
  text: ModelText,
  prompt: readonly number[],
  thinking: boolean,
  begun: ChatMessage,
): Promise<number[]> {
  const [reasoning, answer] = [reasoningOf(begun), textParts(begun).join('')];
  if (!reasoning && !answer) return [];
  const parser = text.chatParser(prompt);
  const answerIds = await text.encode(answer);
  if (!parser.reasoning && !(thinking && text.reasons)) return answerIds;
  const reasoned = [
    ...(parser.reasoning ? [] : text.reasoningStart),
    ...(await text.encode(reasoning)),
  ];
  return answer ? [...reasoned, ...parser.reasoningEnd(), ...answerIds] : reasoned;
}
