import { safeStorage } from 'electron';
import type { ServerStatus } from '../app/protocol/api';
import type { Client } from '../app/protocol/client';
import { errorMessage } from '../app/protocol/messages';
import { log } from './log';

/** Asking safeStorage anything can raise a Keychain prompt, so it is asked only about a key. */
async function settle(client: Client, status: ServerStatus): Promise<void> {
  const { keyState, apiKey, sealedKey } = status;
  if (keyState === 'locked') {
    const decrypted = safeStorage.decryptString(Buffer.from(sealedKey!, 'base64'));
    await client.call('api.unlockKey', { apiKey: decrypted, sealed: sealedKey! });
  } else if (keyState === 'plain' && safeStorage.isEncryptionAvailable()) {
    const sealed = safeStorage.encryptString(apiKey!).toString('base64');
    await client.call('api.sealKey', { apiKey: apiKey!, sealed });
  }
}

/** Encrypts and decrypts the server's key for the services, which cannot reach the Keychain. */
export async function guardServerKey(client: Client): Promise<void> {
  const follow = (status: ServerStatus): Promise<void> =>
    settle(client, status).catch((error: unknown) =>
      log(`Could not use the Keychain for the server's key: ${errorMessage(error)}`),
    );
  client.on('api.changed', (status) => void follow(status));
  await follow(await client.call('api.status'));
}
