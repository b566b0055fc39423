import { once } from 'node:events';
import { copyFileSync, statSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createClient } from '../protocol/client';
import { MAX_MESSAGE_LENGTH } from '../protocol/messages';
import { scratchFolder } from '../testing/folders';
import { openBackend } from './backend';
import { channelPair } from './channel-pair';
import { prepareHome } from './home';
import { attachOrHost } from './ownership';
import { socketPath } from './socket';

async function open(home: string) {
  const { channel, host } = await attachOrHost(home, { resumesWork: false });
  onTestFinished(() => host?.stop());
  return { client: createClient(channel), host };
}

test.each([
  ['short', 'home'],
  ['too long for a socket', 'Données très longues '.repeat(8)],
])('one of many starts owns a folder whose path is %s', async (_kind, name) => {
  const home = prepareHome(join(scratchFolder(), name));
  const fronts = await Promise.all(Array.from({ length: 5 }, () => open(home)));
  expect(fronts.filter(({ host }) => host)).toHaveLength(1);

  const drafter = 'é'.repeat(200);
  await fronts[4]!.client.call('system.changeSettings', { drafter });
  for (const { client } of fronts)
    expect(await client.call('system.settings')).toMatchObject({ drafter });
  expect(statSync(socketPath(home)).mode & 0o777).toBe(0o600);
  expect(statSync(dirname(socketPath(home))).mode & 0o777).toBe(0o700);
});

test('a command’s host stays for other commands, and hands over to the app', async () => {
  const home = prepareHome(scratchFolder());
  const { host } = await open(home);
  const command = await open(home);
  const ownerLeft = vi.fn();
  const [window, port] = channelPair();
  await (await openBackend(home, ownerLeft)).serve(port);
  expect(await createClient(window).call('system.machine')).toMatchObject({ home });
  expect(host!.attachedCount()).toBe(1);

  command.client.close();
  await host!.deserted();
  await host!.stop();
  await expect.poll(() => ownerLeft).toHaveBeenCalled();
  expect((await open(home)).host).toBeDefined();
});

test('an endless message ends its connection and no other', async () => {
  const home = prepareHome(scratchFolder());
  const { client } = await open(home);
  const socket = connect(socketPath(home)).resume();
  socket.write('x'.repeat(MAX_MESSAGE_LENGTH + 1));
  await once(socket, 'close');
  expect(await client.call('system.activities')).toEqual([]);
});

test('a damaged database is named, and leaves the folder free', async () => {
  const home = prepareHome(scratchFolder());
  const path = join(home, 'tributary.db');
  writeFileSync(path, 'This is no database. '.repeat(100));
  await expect(open(home)).rejects.toThrow(`Cannot open ${path}`);
  writeFileSync(path, '');
  expect((await open(home)).host).toBeDefined();
});

test('after a stop, a copy of the database’s own file has everything', async () => {
  const [home, restored] = [prepareHome(scratchFolder()), prepareHome(scratchFolder())];
  const { client, host } = await open(home);
  const { database } = host!.context;
  expect(database.prepare('PRAGMA checkpoint_fullfsync').get()).toEqual({
    checkpoint_fullfsync: 1,
  });
  await client.call('system.changeSettings', { theme: 'dark' });
  await host!.stop();
  copyFileSync(join(home, 'tributary.db'), join(restored, 'tributary.db'));
  const settings = await (await open(restored)).client.call('system.settings');
  expect(settings).toMatchObject({ theme: 'dark' });
});
