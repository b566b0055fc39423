import { z } from 'zod';
import { call } from './contract';
import type { GenerationStatus } from './engine';

export const DEFAULT_PORT = 8642;
export const MAX_PORT = 65_535;
export const LOOPBACK = '127.0.0.1';

/** 0 takes any port that is free. */
const port = z.int().min(0).max(MAX_PORT);
const apiKey = z
  .string()
  .regex(/^[!-~]{1,256}$/, 'A key is 1 to 256 ASCII letters, digits and signs, without spaces')
  .nullable();

const listening = z.object({ host: z.string().min(1), port, apiKey });
export type Listening = z.output<typeof listening>;

const serverSettings = z.object({
  enabled: z.boolean(),
  port,
  apiKey,
  /** Listens on every address of this computer, which takes a key. */
  network: z.boolean(),
});
export type ServerSettings = z.output<typeof serverSettings>;

/**
 * How the key is stored. The app encrypts a `plain` one with the Keychain, which makes it `sealed`.
 * After a restart it is `locked`, and `apiKey` is null, until the app has decrypted it.
 */
export type KeyState = 'none' | 'plain' | 'sealed' | 'locked';

const sealedKey = z.object({ apiKey: apiKey.unwrap(), sealed: z.base64().max(4096) });
export type SealedKey = z.output<typeof sealedKey>;

export interface ServerStatus extends ServerSettings {
  keyState: KeyState;
  sealedKey: string | null;
  /** The base URL, while it listens. */
  url: string | null;
  /** Why it does not listen although it is enabled. */
  problem: string | null;
}

/** A request for an answer, open or ended. Times are in ms since 1970. */
export interface ServedRequest {
  id: number;
  route: string;
  /** The first word of its User-Agent. */
  client: string | null;
  /** Null if its body was refused. */
  model: string | null;
  startedAt: number;
  firstTokenAt: number | null;
  endedAt: number | null;
  status: GenerationStatus;
  /** Its client has hung up, and its prompt goes on for a while. */
  awaitsRetry: boolean;
  /** This and the next are null until they are known. */
  promptTokens: number | null;
  reusedTokens: number | null;
  outputTokens: number;
  /** Null while it is open. `deserted` is by its client, and `stopped` by the user. */
  outcome: 'answered' | 'failed' | 'stopped' | 'deserted' | null;
  problem: string | null;
}

export const apiCalls = {
  /** Of the server that Settings controls. */
  'api.status': call(z.void()).returns<ServerStatus>(),
  'api.configure': call(serverSettings.partial()).returns<ServerStatus>(),
  // For the Electron shell, which alone can reach the Keychain.
  'api.sealKey': call(sealedKey).returns(),
  'api.unlockKey': call(sealedKey).returns(),
  'api.requests': call(z.void()).returns<{ requests: ServedRequest[]; now: number }>(),
  'api.stopRequest': call(z.object({ id: z.int() })).returns(),
  /** Erases the replies and states that are kept of clients' conversations. */
  'api.forget': call(z.void()).returns(),
  /** Runs a server of the caller's own until the call is cancelled. Reports once it listens. */
  'api.serve': call(listening).returns<undefined, { url: string }>(),
};

export type ApiEvents = {
  'api.changed': ServerStatus;
  /** One has begun or ended. */
  'api.requestsChanged': undefined;
};
