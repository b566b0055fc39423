import { useEffect } from 'react';
import { create } from 'zustand';
import { EMPTY_DRAFT, type Draft, type SavedDraft } from '../../app/protocol/chat';
import { DisconnectedError } from '../../app/protocol/client';
import { client } from '../shared/client';
import { attempt } from '../shared/toasts';
import { draftsMoved } from './old-drafts';

/** A conversation's id, or null for the chat that is not begun. */
export type ChatId = number | null;

/** The services keep the drafts. These are the ones that have been read from them. */
const useDrafts = create<Record<string, SavedDraft | undefined>>(() => ({}));

function draftOf(chat: ChatId): SavedDraft {
  return useDrafts.getState()[String(chat)] ?? EMPTY_DRAFT;
}

/** Tries again if the engine restarts under the work. */
function insist(work: () => Promise<void>): Promise<void> {
  return work().catch((error: unknown) => {
    if (error instanceof DisconnectedError) return insist(work);
    throw error;
  });
}

export async function loadDraft(chat: ChatId): Promise<void> {
  await draftsMoved;
  if (useDrafts.getState()[String(chat)]) return;
  await insist(async () => {
    const saved = await client.call('chat.draft', { conversation: chat });
    useDrafts.setState((drafts) => ({ [String(chat)]: drafts[String(chat)] ?? saved }));
  });
}

/** Whether the draft can be shown and changed yet. */
export function useDraftLoaded(chat: ChatId): boolean {
  useEffect(() => attempt(loadDraft(chat)), [chat]);
  return useDrafts((drafts) => drafts[String(chat)] !== undefined);
}

export function useDraft(chat: ChatId): SavedDraft {
  return useDrafts((drafts) => drafts[String(chat)] ?? EMPTY_DRAFT);
}

/** Saves at once, since the window may close at any moment. */
export function changeDraft(chat: ChatId, changes: Partial<SavedDraft>): void {
  useDrafts.setState({ [String(chat)]: { ...draftOf(chat), ...changes } });
  const save = (): Promise<void> => {
    const latest = Object.entries(draftOf(chat)).filter(([part]) => part in changes);
    return client.call('chat.saveDraft', { conversation: chat, parts: Object.fromEntries(latest) });
  };
  attempt(insist(save));
}

/** Keeps what the draft already holds. */
export function addToDraft(chat: ChatId, { prompt = '', attachments = [] }: Partial<Draft>): void {
  const held = draftOf(chat);
  changeDraft(chat, {
    prompt: [prompt, held.prompt].filter(Boolean).join('\n\n'),
    attachments: [...held.attachments, ...attachments],
  });
}

export function configureNewChat(changes: SavedDraft['settings']): void {
  changeDraft(null, { settings: { ...draftOf(null).settings, ...changes } });
}
