import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { calls, type AllCalls } from '../protocol';
import { createEmitter } from '../protocol/emitter';
import { errorMessage, type Channel } from '../protocol/messages';
import { runsInApp } from '../system/platform';
import { channelPair } from './channel-pair';
import type { HostContext } from '../base/context';
import { flushDatabase, openDatabase } from '../base/database';
import { UserFiles } from '../base/user-files';
import { Dispatcher } from './dispatcher';
import { describeForLog, openLog } from './log';
import { scrub } from './scrub';
import { startServices } from './services';
import { listenAt } from './socket';

/** How long cancelled calls may take to end before the services stop under them. */
const CANCEL_GRACE_MS = 3000;

export interface Host {
  context: HostContext;
  /** A new connection from inside this process. */
  connect(): Channel;
  /** Resolves once no other command is attached. */
  deserted(): Promise<void>;
  attachedCount(): number;
  stop(): Promise<void>;
}

type Broadcast = Dispatcher<AllCalls>['broadcast'];

export function createContext(
  home: string,
  resumesWork: boolean,
  broadcast: Broadcast,
): HostContext {
  const events = createEmitter();
  const log = openLog(home);
  const path = join(home, 'tributary.db');
  let database: HostContext['database'];
  try {
    database = openDatabase(path);
  } catch (cause) {
    throw new Error(`Cannot open ${path}: ${errorMessage(cause)}`, { cause });
  }
  return {
    home,
    database,
    userFiles: new UserFiles(database, (kept) => {
      log(`Kept a copy of a file before replacing it: ${kept.copy}`);
      broadcast('system.keptCopy', kept);
    }),
    resumesWork,
    log,
    scrub: () => scrub(home, database),
    emit(name, payload) {
      broadcast(name, payload);
      events.emit(name, payload);
    },
    // One service's faulty listener must not fail the service that emits.
    on: (name, listener) =>
      events.on(name, (payload) => {
        try {
          listener(payload);
        } catch (error) {
          log(`A listener to ${name} failed: ${describeForLog(error)}`);
        }
      }),
  };
}

/** Runs the services on a data folder whose lock this process holds. */
export async function startHost(
  home: string,
  resumesWork: boolean,
  unlock: () => void,
): Promise<Host> {
  let broadcast: Broadcast | undefined = undefined;
  const context = createContext(home, resumesWork, (name, payload) => broadcast?.(name, payload));
  const services = startServices(context);
  try {
    // The services have just finished the deleting that a crash cut short.
    context.scrub();
  } catch (error) {
    context.log(errorMessage(error));
  }
  const dispatcher = new Dispatcher(calls, services.handlers, context.log);
  broadcast = dispatcher.broadcast.bind(dispatcher);

  const attached = new Set<Promise<void>>();
  const server = await listenAt(home, (channel) => {
    const served = dispatcher.serve(channel).finally(() => attached.delete(served));
    attached.add(served);
  });
  context.log(`Started in ${runsInApp() ? 'the app' : 'a command'}`);

  async function stop(): Promise<void> {
    server.close();
    await Promise.race([dispatcher.close(), sleep(CANCEL_GRACE_MS, undefined, { ref: false })]);
    try {
      await services.stop();
      // Closing does this only once every prepared statement has been collected as garbage.
      flushDatabase(context.database);
      context.log('Stopped');
    } finally {
      context.database.close();
      unlock();
    }
  }

  let stopping: Promise<void> | undefined;
  return {
    context,
    connect() {
      const [front, back] = channelPair();
      void dispatcher.serve(back);
      return front;
    },
    attachedCount: () => attached.size,
    async deserted() {
      while (attached.size > 0) await Promise.all(attached);
    },
    stop: () => (stopping ??= stop()),
  };
}
