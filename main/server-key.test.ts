import { createCipheriv, createDecipheriv } from 'node:crypto';
import { beforeEach, expect, test, vi } from 'vitest';
import { send } from '../app/api/testing/server';
import { startTestHost } from '../app/host/testing/host';
import { tracesOf } from '../app/testing/traces';
import { guardServerKey } from './server-key';

const keychain = vi.hoisted(() => ({ allows: true, asked: 0 }));

// As Electron's: without access to the Keychain it is unavailable, and both directions throw.
vi.mock('electron', () => {
  const available = () => (keychain.asked++, keychain.allows);
  function through(create, bytes) {
    if (!available()) throw new Error('Encryption is not available.');
    const cipher = create('aes-128-cbc', Buffer.alloc(16, 1), Buffer.alloc(16));
    return Buffer.concat([cipher.update(bytes), cipher.final()]);
  }
  const safeStorage = {
    isEncryptionAvailable: available,
    encryptString: (text) => through(createCipheriv, Buffer.from(text)),
    decryptString: (bytes) => through(createDecipheriv, bytes).toString(),
  };
  return { safeStorage };
});
vi.mock('./log', () => ({ log() {} }));

beforeEach(() => void Object.assign(keychain, { allows: true, asked: 0 }));

const KEY = 'tr-quokka';

async function openApp(home?) {
  const host = await startTestHost({ home });
  await guardServerKey(host.client);
  return { ...host, status: () => host.client.call('api.status') };
}

async function expectToRequire(apiKey, { url }) {
  const statusWith = async (key) =>
    (await send(`${url}/models`, undefined, { authorization: `Bearer ${key}` })).status;
  expect([await statusWith(apiKey), await statusWith('other')]).toEqual([200, 401]);
}

test('a key that was stored as it is gets encrypted, leaves no trace and still works', async () => {
  const earlier = await startTestHost();
  const { home } = earlier;
  await earlier.client.call('api.configure', { enabled: true, port: 0, apiKey: KEY });
  await earlier.stop();
  expect(tracesOf(home, [KEY])).not.toEqual([]);

  for (let start = 0; start < 2; start++) {
    const app = await openApp(home);
    const status = await app.client.call('api.configure', { port: 0 });
    expect(status).toMatchObject({ keyState: 'sealed', apiKey: KEY });
    await expectToRequire(KEY, status);
    expect(tracesOf(home, [KEY])).toEqual([]);
    await app.stop();
    // A command has no Keychain, and must leave the key as it is.
    const command = await startTestHost({ home, resumesWork: false });
    expect(await command.client.call('api.status')).toMatchObject({ keyState: 'locked' });
    await command.stop();
  }
});

test('while the Keychain withholds the key the server stays shut, until there is another', async () => {
  const first = await openApp();
  expect(keychain.asked).toBe(0);
  await first.client.call('api.configure', { enabled: true, port: 0, apiKey: KEY });
  await expect.poll(first.status).toMatchObject({ keyState: 'sealed' });
  await first.stop();

  keychain.allows = false;
  const { client, status } = await openApp(first.home);
  const shut = { keyState: 'locked', url: null, problem: 'The server waits for its key.' };
  expect(await status()).toMatchObject(shut);
  expect(await client.call('api.configure', { port: 0 })).toMatchObject(shut);
  await client.call('api.configure', { apiKey: 'new' });
  expect(await status()).toMatchObject({ keyState: 'plain', sealedKey: null });
  await expectToRequire('new', await status());
});
