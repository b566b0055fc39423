import type { JsonObject } from '../base/json';
import type { GeneratedToken } from '../engine/generation';
import {
  emptyReply,
  extendReply,
  type ModelText,
  type Reply,
  type ReplyParser,
} from '../text/model-text';
import { StopStrings } from './stop-strings';
import { TokenScores, type ScoredToken } from './token-scores';

/** All that decides how ids read as a reply. */
export interface ReplyFormat {
  prompt: readonly number[];
  /** How many of the prompt's last tokens begin the reply. Their text is no part of it. */
  begunTokens?: number;
  /** `chat` if `renderChat` made the prompt. */
  format: 'chat' | 'plain';
  /** Those that the prompt offers. */
  tools?: readonly JsonObject[];
  /** Matched against the answer alone, and left out of it. */
  stop?: readonly string[];
  /** Ends the reply with its first tool call. */
  singleCall?: boolean;
}

/** Some of a reply's tokens, and the text that they add. */
export interface ReplyPart extends Reply {
  ids: number[];
  /** The tokens of the text, if their chances were asked for. */
  scored?: ScoredToken[];
}

const emptyPart = (): ReplyPart => ({ ...emptyReply(), ids: [] });

/** A parser that stands where the prompt ends. */
export function parserFor(
  text: ModelText,
  { prompt, format, tools, begunTokens = 0 }: ReplyFormat,
): ReplyParser {
  if (format === 'plain') return text.plainParser();
  const replyStart = prompt.length - begunTokens;
  const parser = text.chatParser(prompt.slice(0, replyStart), tools);
  for (const id of prompt.slice(replyStart)) parser.push(id);
  return parser;
}

/** Gathers a reply token by token. */
export class ReplyReader {
  readonly whole = emptyPart();
  readonly parser: ReplyParser;
  reasoningTokens = 0;
  /** Whether the ids hold calls past the single one that was wanted. */
  droppedCalls = false;
  private readonly singleCall: boolean;
  private readonly stopStrings: StopStrings;
  private readonly scores: TokenScores;
  private fresh = emptyPart();

  constructor(text: ModelText, reply: ReplyFormat) {
    const { format, stop = [], singleCall = false } = reply;
    this.singleCall = singleCall;
    this.parser = parserFor(text, reply);
    this.stopStrings = new StopStrings(stop);
    this.scores = new TokenScores(text.bytesOf, format);
  }

  get stopString(): string | null {
    return this.stopStrings.matched;
  }

  /** Whether it has met a stop string, or the single call that was wanted. */
  get isOver(): boolean {
    return this.stopString !== null || (this.singleCall && this.whole.toolCalls.length > 0);
  }

  push(id: number, chances?: GeneratedToken['chances']): void {
    const wasReasoning = this.parser.reasoning;
    const parsed = this.parser.push(id);
    this.add(parsed, this.scores.push(id, chances, parsed));
    if (wasReasoning && this.parser.reasoning) this.reasoningTokens++;
    this.whole.ids.push(id);
    this.fresh.ids.push(id);
  }

  end(cutShort: boolean): void {
    const parsed = this.parser.end(cutShort);
    this.add(parsed, this.scores.release(parsed));
    const held = this.stopStrings.flush();
    this.whole.answer += held;
    this.fresh.answer += held;
  }

  /** What was added since the last call. */
  take(): ReplyPart {
    const { fresh } = this;
    this.fresh = emptyPart();
    return fresh;
  }

  private add(parsed: Reply, scored: ScoredToken[]): void {
    const room = this.singleCall ? 1 - this.whole.toolCalls.length : Infinity;
    const toolCalls = parsed.toolCalls.slice(0, room);
    this.droppedCalls ||= parsed.toolCalls.length > room;
    const added = { ...parsed, toolCalls, answer: this.stopStrings.push(parsed.answer) };
    for (const part of [this.whole, this.fresh]) {
      extendReply(part, added);
      for (const token of scored) (part.scored ??= []).push(token);
    }
  }
}

/** The text so far of a reply that is not finished. */
export function readReply(text: ModelText, format: ReplyFormat, ids: readonly number[]): Reply {
  const reader = new ReplyReader(text, format);
  for (const id of ids) reader.push(id);
  return reader.whole;
}
