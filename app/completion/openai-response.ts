import { randomBytes } from 'node:crypto';
import { sumBy } from '../base/numbers';
import type { Finish } from '../protocol/text';
import type { ToolCall } from '../text/model-text';
import type { Completion } from './complete';
import type { ReplyFormat } from './reply-reader';

interface ResponseCall {
  id: string;
  type: 'function';
  function: ToolCall;
}

interface ResponseMessage {
  role: 'assistant';
  content: string | null;
  reasoning_content?: string;
  tool_calls?: ResponseCall[];
}

interface Choice {
  index: number;
  logprobs: null;
  finish_reason: Exclude<Finish, 'aborted'>;
}

export type ResponseBody = {
  id: string;
  created: number;
  model: string;
  usage: {
    prompt_tokens: number;
    completion_tokens: number;
    total_tokens: number;
    completion_tokens_details: { reasoning_tokens: number };
  };
} & (
  | { object: 'chat.completion'; choices: (Choice & { message: ResponseMessage })[] }
  | { object: 'text_completion'; choices: (Choice & { text: string })[] }
);

export const newId = (prefix: string): string => prefix + randomBytes(12).toString('hex');

export function responseCall(called: ToolCall): ResponseCall {
  return { id: newId('call_'), type: 'function', function: called };
}

function responseMessage({ answer, reasoning, toolCalls }: Completion): ResponseMessage {
  const message: ResponseMessage = { role: 'assistant', content: answer };
  if (reasoning) message.reasoning_content = reasoning;
  if (toolCalls.length > 0) {
    message.content = answer || null;
    message.tool_calls = toolCalls.map(responseCall);
  }
  return message;
}

/** The body of a response that is not streamed. */
export function responseBody(
  model: string,
  { prompt, format }: ReplyFormat,
  ...replies: Completion[]
): ResponseBody {
  const written = sumBy(replies, ({ ids }) => ids.length);
  const common = {
    created: Math.floor(Date.now() / 1000),
    model,
    usage: {
      prompt_tokens: prompt.length,
      completion_tokens: written,
      total_tokens: prompt.length + written,
      completion_tokens_details: {
        reasoning_tokens: sumBy(replies, ({ reasoningTokens }) => reasoningTokens),
      },
    },
  };
  const choicesWith = <Content>(content: (reply: Completion) => Content): (Choice & Content)[] =>
    replies.map((reply, index) => ({
      index,
      logprobs: null,
      finish_reason: reply.finish === 'aborted' ? 'length' : reply.finish,
      ...content(reply),
    }));
  if (format === 'plain') {
    const choices = choicesWith(({ answer }) => ({ text: answer }));
    return { id: newId('cmpl-'), object: 'text_completion', ...common, choices };
  }
  const choices = choicesWith((reply) => ({ message: responseMessage(reply) }));
  return { id: newId('chatcmpl-'), object: 'chat.completion', ...common, choices };
}
