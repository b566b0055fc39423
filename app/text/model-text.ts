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

/** How a model writes tool calls, so that it can be held to them. Its parser must read this. */
export interface CallNotation {
  /** From the start of an answer to the first call's `head`. */
  start: readonly number[];
  /** Whether a reply's last token has brought it to that same place. */
  hasBegun(ids: readonly number[]): boolean;
  /** A call up to its arguments, counting from 0. Null if a reply can't have that many. */
  head(name: string, index: number): Promise<number[] | null>;
  /** The text on both sides of the arguments, which are one JSON object. It may share their tokens. */
  margins: readonly [before: string, after: string];
  /** The rest of a call. */
  tail: readonly number[];
  /** From the last call to the stop token. */
  end: readonly number[];
}

/** A model's tokenizer and chat format. Text given to it never becomes a control token. */
export interface ModelText {
  /** Whether the model reasons before it answers. */
  readonly reasons: boolean;
  /** Whether it knows a reasoning effort between `low` and `high`. */
  readonly hasMediumEffort?: boolean;
  /** Without one, it is asked for `low` in place of `medium`, and not for `high`. */
  readonly mediumIsLow?: boolean;
  readonly stopIds: readonly number[];
  /** The tokens with which the model may end an answer's text. */
  readonly answerEndIds: readonly number[];
  /** What opens the reasoning, where a prompt leaves that to the model. */
  readonly reasoningStart: readonly number[];
  /** The first is the one that a required call is written in. */
  readonly callNotations?: readonly CallNotation[];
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
