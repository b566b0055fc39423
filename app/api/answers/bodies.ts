import type { Choices } from '../../completion/choices';
import { newId, responseBody, responseCall } from '../../completion/openai-response';
import type { ReplyPart } from '../../completion/reply-reader';
import type { Question } from './answer';
import { logprobsOf } from './logprobs';

/** A job's response, with what only a live request has. */
export function wholeBody(question: Question, replies: Choices): { usage: object } {
  const body = responseBody(question.model.name, question.prepared, ...replies);
  const cached = { cached_tokens: replies[0].stats?.reusedTokens ?? 0 };
  const choices = body.choices.map((choice) => ({
    ...choice,
    logprobs: logprobsOf(question, replies[choice.index]!.scored),
  }));
  const whole = { ...body, choices, usage: { ...body.usage, prompt_tokens_details: cached } };
  return whole;
}

/** The chunks of one streamed response. */
export class Chunks {
  private readonly head: object;
  private readonly isChat: boolean;
  /** How many calls each choice has made. */
  private readonly calls: number[];

  constructor(private readonly question: Question) {
    this.isChat = question.prepared.format === 'chat';
    this.calls = new Array<number>(question.prepared.choices).fill(0);
    this.head = {
      id: newId(this.isChat ? 'chatcmpl-' : 'cmpl-'),
      object: this.isChat ? 'chat.completion.chunk' : 'text_completion',
      created: Math.floor(Date.now() / 1000),
      model: question.model.name,
      ...(question.request.streamsUsage && { usage: null }),
    };
  }

  opening(): object[] {
    const delta = { role: 'assistant', content: '' };
    return this.isChat ? this.calls.map((_, index) => this.chunk(index, { delta })) : [];
  }

  adding({ reasoning, answer, toolCalls, scored }: ReplyPart, index: number): object[] {
    if (!reasoning && !answer && toolCalls.length === 0 && !scored) return [];
    const logprobs = logprobsOf(this.question, scored);
    if (!this.isChat) return [this.chunk(index, { text: answer, logprobs })];
    const calls = toolCalls.map((called) => ({
      index: this.calls[index]!++,
      ...responseCall(called),
    }));
    const delta = {
      ...(reasoning && { reasoning_content: reasoning }),
      ...(answer && { content: answer }),
      ...(calls.length > 0 && { tool_calls: calls }),
    };
    return [this.chunk(index, { delta, logprobs })];
  }

  closing(replies: Choices): object[] {
    const nothing = this.isChat ? { delta: {} } : { text: '' };
    const last = replies.map(({ finish }, index) =>
      this.chunk(index, { ...nothing, finish_reason: finish }),
    );
    if (!this.question.request.streamsUsage) return last;
    return [...last, { ...this.head, choices: [], usage: wholeBody(this.question, replies).usage }];
  }

  private chunk(index: number, choice: object): object {
    const blank = { index, logprobs: null, finish_reason: null };
    return { ...this.head, choices: [{ ...blank, ...choice }] };
  }
}
