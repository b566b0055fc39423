import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import type { EventName, Events } from '../protocol';
import type { Calls, Handlers } from '../protocol/contract';
import type { UserFiles } from './user-files';

/** What every service is given by the process that owns the data folder. */
export interface HostContext {
  home: string;
  database: DatabaseSyncInstance;
  userFiles: UserFiles;
  /** False for a one-off command, which must not start queued installs, answers or jobs. */
  resumesWork: boolean;
  /** Reaches every front, and the services that listen with `on`. */
  emit: <Name extends EventName>(name: Name, payload: Events[Name]) => void;
  on: <Name extends EventName>(name: Name, listener: (payload: Events[Name]) => void) => () => void;
  log: (line: string) => void;
  /** Call after deleting people's text, to remove its last traces from the data folder. */
  scrub: () => void;
}

export interface Service<Group extends Calls> {
  handlers: Handlers<Group>;
  /** Saves what is in flight. Services stop in the reverse of the order they started in. */
  stop(): Promise<void>;
}
