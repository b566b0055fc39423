import { CHAT_LIMITS, type Conversation, type ExportFormat } from '../../app/protocol/chat';
import { bridge } from '../shared/bridge';
import { client } from '../shared/client';
import { navigate, useRoute } from '../shared/navigation';
import { attempt, showToast } from '../shared/toasts';
import { configureNewChat, loadDraft, type ChatId } from './drafts';

const FILE_TYPES = {
  markdown: { name: 'Markdown', extensions: ['md'] },
  json: { name: 'JSON', extensions: ['json'] },
};

export function showChat(chat: ChatId): void {
  navigate({ screen: 'chat', id: chat?.toString() });
}

export function startChatWith(model: string): void {
  attempt(loadDraft(null).then(() => configureNewChat({ model })));
  showChat(null);
}

export async function exportChat({ id, title }: Conversation, format: ExportFormat): Promise<void> {
  const type = FILE_TYPES[format];
  const name = title.replace(/[/\\:\p{Cc}]+/gu, ' ').replace(/^[. ]+/, '');
  const path = await bridge.pickSavePath({
    title: 'Export chat',
    defaultName: `${name || 'Chat'}.${type.extensions[0]}`,
    filters: [type],
  });
  if (!path) return;
  await client.call('chat.export', { conversation: id, format, path });
  showToast('Chat exported', { label: 'Show', run: () => bridge.reveal(path) });
}

export async function deleteChat({ id, title }: Conversation): Promise<void> {
  const wasOpen = useRoute.getState().id === String(id);
  if (wasOpen) showChat(null);
  const deadline = Date.now() + CHAT_LIMITS.undoSeconds * 1000;
  await client.call('chat.delete', { conversation: id });
  showToast(`Deleted “${title}”`, {
    label: 'Undo',
    expiresInMs: deadline - Date.now(),
    async run() {
      await client.call('chat.restore', { conversation: id });
      if (wasOpen) showChat(id);
    },
  });
}

/** For a user who is not looking at the answer. */
export async function stopCurrentAnswer(): Promise<void> {
  const stopped = await client.call('chat.stopCurrent');
  if (!stopped) return showToast('No chat is being answered');
  showToast(`Stopped “${stopped.title}”`, { label: 'Show', run: () => showChat(stopped.id) });
}
