import type { JsonObject } from '../base/json';
import type { ChatMessage, ChatOptions } from './messages';

export interface ToolCall {
  name: string;
  /** JSON text, as the model wrote it. */
  arguments: string;
}

/** A reply, or the part of one that some tokens add. */
export interface Reply {
  reasoning: string;
  answer: string;
  toolCalls: ToolCall[];
}

/** Reads one reply as it is sampled. It is never given the stop token. */
export interface ReplyParser {
  /** Whether the next token would be part of the reasoning. */
  readonly reasoning: boolean;
  push(id: number): Reply;
  /** Gives up what was held back. A reply that was cut short loses its unfinished call. */
  end(cutShort: boolean): Reply;
  /** The tokens that would end the reasoning here and open the answer. */
  reasoningEnd(): number[];
}

/** A model's tokenizer and chat format. Text given to it never becomes a control token. */
export interface ModelText {
  /** Whether the model reasons before it answers. */
  readonly reasons: boolean;
  /** Whether it knows a reasoning effort between `low` and `high`. */
  readonly hasMediumEffort?: boolean;
  readonly stopIds: readonly number[];
  /** The tokens with which the model may end an answer's text. */
  readonly answerEndIds: readonly number[];
  /** What opens the reasoning, where a prompt leaves that to the model. */
  readonly reasoningStart: readonly number[];
  /** No id from this one on has bytes. */
  readonly vocabulary: number;
  /** What the model's makers recommend. */
  readonly sampling: { temperature: number; topP: number };
  /** None for a control token. */
  readonly bytesOf: (id: number) => Uint8Array;
  encode(text: string): Promise<number[]>;
  /**
   * `encode`, after the token that the model expects at the start of a document, if any. This and
   * `renderChat` may throw `PromptTooLong` for what an installed model's context can't hold.
   */
  encodePrompt(text: string): Promise<number[]>;
  renderChat(messages: readonly ChatMessage[], options?: ChatOptions): Promise<number[]>;
  /** Reads the reply to a prompt that `renderChat` made, which offered those tools. */
  chatParser(prompt: readonly number[], tools?: readonly JsonObject[]): ReplyParser;
  /** Reads a plain continuation: all of it is answer, less any control tokens. */
  plainParser(): ReplyParser;
}

export function emptyReply(): Reply {
  return { reasoning: '', answer: '', toolCalls: [] };
}

export function extendReply(reply: Reply, addition: Reply): void {
  reply.reasoning += addition.reasoning;
  reply.answer += addition.answer;
  reply.toolCalls.push(...addition.toolCalls);
}
