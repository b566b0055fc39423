import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, lstatSync, mkdirSync, rmSync } from 'node:fs';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { MAX_MESSAGE_LENGTH, type Channel } from '../protocol/messages';

/** macOS has 104 bytes for a socket's path, with its terminator. */
const MAX_PATH_BYTES = 103;
/** A front that reads nothing, such as a suspended command, must not fill the engine's memory. */
const MAX_UNSENT_LENGTH = 2 * MAX_MESSAGE_LENGTH;

/** The kernel accepts connections even for an owner that is leaving, so the owner confirms each. */
const GREETING = '\n';

function privateFolder(folder: string): string {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const status = lstatSync(folder);
  if (!status.isDirectory() || status.uid !== process.getuid!()) {
    throw new Error(`${folder} is not a folder of this user's. Remove it and try again.`);
  }
  chmodSync(folder, 0o700);
  return folder;
}

/** Inside a folder that only this user can enter. */
export function socketPath(home: string): string {
  if (Buffer.byteLength(join(home, 'run/host.sock')) <= MAX_PATH_BYTES) {
    return join(privateFolder(join(home, 'run')), 'host.sock');
  }
  // Not TMPDIR: its path can be too long as well, and can differ between the app and a terminal.
  const name = createHash('sha256').update(home).digest('hex').slice(0, 32);
  return join(privateFolder(`/tmp/tributary-${process.getuid!()}`), `${name}.sock`);
}

/** Each message is one line, which is safe as JSON has no raw line breaks. */
function socketChannel(socket: Socket): Channel {
  // Every error is followed by a close, which the listener hears of.
  socket.setEncoding('utf8').on('error', () => {});
  const closed = new Promise((resolve) => socket.once('close', resolve));
  return {
    send(text) {
      if (socket.writableLength > MAX_UNSENT_LENGTH) socket.destroy();
      if (socket.writable) socket.write(`${text}\n`);
    },
    listen(listener) {
      let unfinished = '';
      socket.on('data', (data: string) => {
        const lines = data.split('\n');
        lines[0] = unfinished + lines[0];
        unfinished = lines.pop()!;
        lines.forEach((line) => listener.message(line));
        if (unfinished.length > MAX_MESSAGE_LENGTH) socket.destroy();
      });
      void closed.then(listener.closed);
    },
    close: () => socket.destroySoon(),
  };
}

/** Only for the holder of the lock, as it replaces the socket that a killed owner left. */
export async function listenAt(home: string, accept: (channel: Channel) => void): Promise<Server> {
  const path = socketPath(home);
  rmSync(path, { force: true });
  const server = createServer((socket) => {
    socket.write(GREETING);
    accept(socketChannel(socket));
  }).listen(path);
  await once(server, 'listening');
  chmodSync(path, 0o600);
  return server;
}

/** Resolves to null if no process listens. */
export async function connectTo(home: string, signal?: AbortSignal): Promise<Channel | null> {
  const socket = connect(socketPath(home));
  try {
    await once(socket, 'readable', { signal });
    return socket.read(GREETING.length) === null ? null : socketChannel(socket);
  } catch (error) {
    socket.destroy();
    const { code = '' } = error as NodeJS.ErrnoException;
    if (['ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'EAGAIN'].includes(code)) return null;
    throw error;
  }
}
