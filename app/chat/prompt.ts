import { fenced, passagesText } from '../completion/passages';
import { effortOptions } from '../completion/settings';
import type { ChatSettings, Draft } from '../protocol/chat';
import type { ChatMessage } from '../text/messages';
import type { ModelText } from '../text/model-text';
import { PromptTooLong } from '../text/validation';
import type { StoredTurn } from './turns';

/** Everything that decides a turn's prompt. */
export interface PromptSource {
  settings: ChatSettings;
  /** Of the weights that will answer. */
  revision: string;
  /** When the chat began. Some templates state the date, and a new one would lose every state. */
  now: number;
  history: (StoredTurn & Draft)[];
  message: Draft;
}

/** Each file under its name, then the passages, and then the prompt. */
export function messageText({ prompt, attachments, passages = [] }: Draft): string {
  const files = attachments.map(({ name, text, searched }) =>
    searched ? `${name} is too long to give whole.` : `${name}:\n${fenced(text)}`,
  );
  return [...files, passagesText(passages), prompt].filter(Boolean).join('\n\n');
}

function replyOf(turn: StoredTurn, revision: string): ChatMessage {
  const sampled = { ids: turn.ids, thinking: turn.settings.effort !== 'none' };
  return {
    role: 'assistant',
    content: turn.answer,
    reasoning_content: turn.reasoning,
    // Text can encode to other ids than were sampled, which no saved state would match.
    sampled: turn.revision === revision ? sampled : undefined,
  };
}

export function renderPrompt(
  text: ModelText,
  { settings, revision, now, history, message }: PromptSource,
  signal?: AbortSignal,
): Promise<number[]> {
  const messages: ChatMessage[] = history.flatMap((turn) => [
    { role: 'user', content: messageText(turn) },
    replyOf(turn, revision),
  ]);
  if (settings.systemPrompt.trim())
    messages.unshift({ role: 'system', content: settings.systemPrompt });
  messages.push({ role: 'user', content: messageText(message) });
  return text.renderChat(messages, { ...effortOptions(text, settings.effort), now, signal });
}

/** For a `catch` that takes this one failure as a result. */
export function ifTooLong(error: unknown): PromptTooLong {
  if (error instanceof PromptTooLong) return error;
  throw error;
}

export function stateHolder(conversation: number): string {
  return `chat ${conversation}`;
}

/**
 * The prompt lengths whose states are worth their space. One token short of the whole serves a
 * regenerate. The opening serves an edit of the first message, and other chats with these settings.
 * Later edits and follow-ups start from the end of an answer, which the engine always saves.
 */
export async function statesToSave(
  text: ModelText,
  source: PromptSource,
  prompt: number[],
  signal?: AbortSignal,
): Promise<number[]> {
  if (source.history.length > 0) return [prompt.length - 1];
  const other = await renderPrompt(
    text,
    { ...source, message: { prompt: '', attachments: [] } },
    signal,
  );
  const opening = prompt.findIndex((id, position) => id !== other[position]);
  return opening > 0 ? [opening, prompt.length - 1] : [prompt.length - 1];
}
