import type { Choices } from '../../completion/choices';
import { newId, responseBody, responseCall } from '../../completion/openai-response';
import type { ReplyPart } from '../../completion/reply-reader';
import type { ApiError } from '../errors';
import type { Question } from './answer';
import type { Dialect, Transcript } from './dialect';
import { logprobsOf } from './logprobs';
import { parseLiveRequest } from './request';

const event = (data: object): string => `data: ${JSON.stringify(data)}\n\n`;

class CompletionTranscript implements Transcript {
  private readonly head: object;
  private readonly isChat: boolean;
  /** How many calls each choice has made. */
  private readonly calls: number[];

  constructor(
    private readonly question: Question,
    private readonly streamsUsage: boolean,
  ) {
    this.isChat = question.prepared.format === 'chat';
    this.calls = new Array<number>(question.prepared.choices).fill(0);
    this.head = {
      id: newId(this.isChat ? 'chatcmpl-' : 'cmpl-'),
      object: this.isChat ? 'chat.completion.chunk' : 'text_completion',
      created: Math.floor(Date.now() / 1000),
      model: question.model.name,
      ...(streamsUsage && { usage: null }),
    };
  }

  opening(): string {
    const delta = { role: 'assistant', content: '' };
    return this.isChat ? this.calls.map((_, index) => this.chunk(index, { delta })).join('') : '';
  }

  adding({ reasoning, answer, toolCalls, scored }: ReplyPart, index: number): string {
    if (!reasoning && !answer && toolCalls.length === 0 && !scored) return '';
    const logprobs = logprobsOf(this.question, scored);
    if (!this.isChat) return this.chunk(index, { text: answer, logprobs });
    const calls = toolCalls.map((called) => ({
      index: this.calls[index]!++,
      ...responseCall(called),
    }));
    const delta = {
      ...(reasoning && { reasoning_content: reasoning }),
      ...(answer && { content: answer }),
      ...(calls.length > 0 && { tool_calls: calls }),
    };
    return this.chunk(index, { delta, logprobs });
  }

  idle(): string {
    return ': keep-alive\n\n';
  }

  closing(replies: Choices): string {
    const nothing = this.isChat ? { delta: {} } : { text: '' };
    const last = replies.map(({ finish }, index) =>
      this.chunk(index, { ...nothing, finish_reason: finish }),
    );
    if (this.streamsUsage) {
      last.push(event({ ...this.head, choices: [], usage: this.whole(replies).usage }));
    }
    return `${last.join('')}data: [DONE]\n\n`;
  }

  failing({ body }: ApiError): string {
    return event(body);
  }

  /** A job's response, with what only a live request has. */
  whole(replies: Choices): { choices: object[]; usage: object } {
    const { question } = this;
    const body = responseBody(question.model.name, question.prepared, ...replies);
    const cached = { cached_tokens: replies[0].stats?.reusedTokens ?? 0 };
    const choices = body.choices.map((choice) => ({
      ...choice,
      logprobs: logprobsOf(question, replies[choice.index]!.scored),
    }));
    return { ...body, choices, usage: { ...body.usage, prompt_tokens_details: cached } };
  }

  private chunk(index: number, choice: object): string {
    const blank = { index, logprobs: null, finish_reason: null };
    return event({ ...this.head, choices: [{ ...blank, ...choice }] });
  }
}

/** OpenAI's chat completions, or its plain ones. */
export function completionsDialect(url: string): Dialect {
  return {
    url,
    translate(body) {
      const { streamsUsage, ...parsed } = parseLiveRequest(url, body);
      return {
        ...parsed,
        transcript: (question) => new CompletionTranscript(question, streamsUsage),
      };
    },
  };
}
