import type { Choices } from '../../completion/choices';
import type { ReplyPart } from '../../completion/reply-reader';
import type { ApiError } from '../errors';
import type { Question } from './answer';
import type { LiveRequest } from './request';

/** Writes one answer in a route's own format. All but `whole` return server-sent events. */
export interface Transcript {
  opening(): string;
  adding(addition: ReplyPart, choice: number): string;
  /** A keep-alive. */
  idle(): string;
  closing(choices: Choices): string;
  failing(error: ApiError): string;
  /** The body of a response that is not streamed. */
  whole(choices: Choices): object;
}

/** A body, as the one request that every route is translated into. */
export interface Translation {
  request: LiveRequest;
  stream: boolean;
  transcript(question: Question): Transcript;
}

/** A route that asks a model for an answer. */
export interface Dialect {
  url: string;
  translate(body: unknown): Translation;
  /** Its own names for the fields of a chat completion, for errors. */
  fieldNames?: Record<string, string>;
}

/** An event that is named after its data's `type`. */
export function typedEvent(type: string, fields: object = {}): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
}

/** A message's parts, with a blank line between them. */
export function paragraphs(texts: readonly string[]): { type: 'text'; text: string }[] {
  return texts.map((text, at) => ({
    type: 'text',
    text: at < texts.length - 1 ? `${text}\n\n` : text,
  }));
}
