import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startTestHost } from '../../host/testing/host';
import { defaultChatSettings, isBusy, type ChatSettings, type Turn } from '../../protocol/chat';
import type { Client } from '../../protocol/client';
import { scratchFolder, tinyCheckpoint } from '../../testing/folders';
import { writeTalkativeModel } from './talkative';

export const tinySettings = (changes: Partial<ChatSettings> = {}): ChatSettings => ({
  ...defaultChatSettings('tiny'),
  effort: 'none',
  seed: 1,
  maxTokens: 12,
  ...changes,
});

export const message = (prompt: string) => ({ prompt, attachments: [] });

export async function startWithTiny(contextLength?: number, writeModel = writeTalkativeModel) {
  const host = await startTestHost();
  const drives = [scratchFolder(), scratchFolder()];
  await host.client.call('models.install', {
    name: 'tiny',
    source: {
      kind: 'folder',
      folder: writeModel(tinyCheckpoint, scratchFolder(), contextLength),
    },
    drives: drives.map((folder) => ({ folder, bytesPerSecond: 1e9 })),
  });
  await host.client.call('models.wait', { name: 'tiny' });
  return { ...host, drives };
}

export async function shown(client: Client, { id, conversation }: Turn) {
  const { turns } = await client.call('chat.open', { conversation });
  return turns.find((turn) => turn.id === id)!;
}

export function ended(client: Client, turn: Turn) {
  return new Promise<Turn>((resolve, reject) => {
    const check = (latest: Turn) => {
      if (latest.id !== turn.id || isBusy(latest.status)) return;
      stopListening();
      resolve(latest);
    };
    const stopListening = client.on('chat.turn', check);
    shown(client, turn).then(check, reject);
  });
}

export function reaches(client: Client, count: number) {
  return new Promise<void>((resolve) => {
    const stopListening = client.on('chat.text', ({ tokens }) => {
      if (tokens < count) return;
      stopListening();
      resolve();
    });
  });
}

export function begin(client: Client, prompt: string, changes: Partial<ChatSettings> = {}) {
  return client.call('chat.create', { settings: tinySettings(changes), message: message(prompt) });
}

export function followUp(client: Client, { conversation }: Turn, prompt: string) {
  return client.call('chat.send', { conversation, message: message(prompt) });
}

export async function exported(
  client: Client,
  { conversation }: Turn,
  format: 'json' | 'markdown',
) {
  const path = join(scratchFolder(), 'chat');
  await client.call('chat.export', { conversation, format, path });
  return readFileSync(path, 'utf8');
}

/** The sampled ids of each turn of a conversation. */
export async function idsOf(client: Client, turn: Turn): Promise<number[][]> {
  return JSON.parse(await exported(client, turn, 'json')).turns.map(
    ({ ids }: { ids: number[] }) => ids,
  );
}
