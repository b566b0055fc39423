import { once } from 'node:events';
import { prepareHome } from '../host/home';
import type { Host } from '../host/host';
import { attachOrHost } from '../host/ownership';
import { createClient, DisconnectedError, type Client } from '../protocol/client';
import { interrupted } from './interrupt';
import { printKeptCopy, printNote } from './output';

export interface Session {
  /** Its calls are cancelled by Ctrl-C only if they are given `signal`. */
  client: Client;
  signal: AbortSignal;
  /** The services run in another process, such as the app. */
  attached: boolean;
}

/** Ends the sessions that this command has opened. */
const endings: (() => Promise<void>)[] = [];

async function waitForAttached(host: Host): Promise<void> {
  if (host.attachedCount() === 0 || interrupted.aborted) return;
  printNote('Waiting for other commands that use this process. Ctrl-C stops them.');
  await Promise.race([host.deserted(), once(interrupted, 'abort')]);
}

/** Mending that a command has set off would end with its process. */
async function waitForMending({ client, signal }: Session, damaged: Set<string>): Promise<void> {
  if (damaged.size === 0 || signal.aborted) return;
  for (const { name, task } of await client.call('models.list', {})) {
    if (!damaged.has(name) || task?.kind !== 'repair') continue;
    printNote(`Mending ${name}. Ctrl-C leaves that for later.`);
    // It rejects if other work is paused, which is not this command's failure.
    await Promise.allSettled([client.call('models.wait', { name }, { signal })]);
  }
}

/**
 * Runs a command's work against the data folder's owner, which is this process if there is none.
 * It settles with the work. An owner may have to stay for hours more, and does so in `endSessions`.
 */
export async function withSession<Result>(
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const signal = interrupted;
  const { channel, host } = await attachOrHost(prepareHome(), { resumesWork: false, signal });
  const client = createClient(channel);
  // Work that waits for an event, and not on a call, would never hear that its host is gone.
  const lost = client.closed.then(() => Promise.reject(new DisconnectedError()));
  const damaged = new Set<string>();
  client.on('models.damage', ({ name, message }) => {
    damaged.add(name);
    printNote(message);
  });
  client.on('system.keptCopy', printKeptCopy);
  const session = { client, signal, attached: !host };
  endings.push(async () => {
    try {
      if (host) await waitForMending(session, damaged);
    } finally {
      client.close();
      if (host) await waitForAttached(host);
      await host?.stop();
    }
  });
  return Promise.race([work(session), lost]);
}

export async function endSessions(): Promise<void> {
  while (endings.length > 0) await endings.pop()!();
}

/** The app does not see this terminal's environment. */
export async function shareHubToken({ client, attached }: Session): Promise<void> {
  const token = process.env.HF_TOKEN;
  if (attached && token) await client.call('system.setHubToken', { token });
}
