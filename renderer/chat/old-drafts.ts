import { bridge } from '../shared/bridge';
import { client } from '../shared/client';
import { showError } from '../shared/toasts';

/** Version 0.1 kept these in local storage, where the drafts of deleted chats stayed. */
async function moveDrafts(): Promise<void> {
  const [drafts, model] = ['chat-drafts', 'chat-model'].map((key) => localStorage.getItem(key));
  if (!drafts && !model) return;
  const { state = {} } = JSON.parse(drafts ?? '{}') as { state?: Record<string, string> };
  for (const [chat, prompt] of Object.entries(state)) {
    await client.call('chat.saveDraft', { conversation: Number(chat) || null, parts: { prompt } });
  }
  if (model)
    await client.call('chat.saveDraft', { conversation: null, parts: { settings: { model } } });
  await bridge.eraseLocalStorage();
}

export const draftsMoved = moveDrafts().catch(showError);
