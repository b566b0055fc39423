import { z } from 'zod';
import { call, type InputOf, type ResultOf } from './contract';
import type { Route } from './system';

export type MenuCommand = 'new-chat' | 'new-job' | 'find' | 'stop' | 'export';

export type EngineStatus =
  { state: 'starting' | 'running' } | { state: 'restarting' | 'stopped'; reason: string };

/** A token is `unsaved` where the system has no keychain: it then lasts until the app quits. */
export type HubTokenState = 'none' | 'saved' | 'unsaved';

const title = z.string().max(200);
const filters = z.array(z.object({ name: title, extensions: z.array(title) })).optional();
const picker = z.object({ title, multiple: z.boolean().optional() });

/** What the page can ask of Electron's main process. */
export const shellCalls = {
  /** The page is listening: send it the engine's status and a port. */
  attach: call(z.void()).returns(),
  restartEngine: call(z.void()).returns(),
  /** Pickers resolve to nothing when they are cancelled. */
  pickFiles: call(picker.extend({ filters })).returns<string[]>(),
  /** With `drives` it opens among the mounted volumes. */
  pickFolders: call(picker.extend({ drives: z.boolean().optional() })).returns<string[]>(),
  pickSavePath: call(z.object({ title, defaultName: z.string().max(1000), filters })).returns<
    string | null
  >(),
  reveal: call(z.string().startsWith('/').max(4096)).returns(),
  /** In the user's own app for it. A file that might run is revealed instead. */
  openDocument: call(z.string().startsWith('/').max(8192)).returns(),
  revealLogs: call(z.void()).returns(),
  /** Unlike `localStorage.clear`, this leaves no earlier values in Chromium's files. */
  eraseLocalStorage: call(z.void()).returns(),
  hubTokenState: call(z.void()).returns<HubTokenState>(),
  /** Null forgets the token. The page can never read it back. */
  setHubToken: call(z.string().max(1000).nullable()).returns<HubTokenState>(),
};
export type ShellCalls = typeof shellCalls;

/** A failure travels as a value, as Electron would reword a thrown error. */
export type ShellReply = { value: unknown } | { error: string };

/** `engine` comes with a MessagePort when it is running. */
export type ShellEvent =
  | { type: 'engine'; status: EngineStatus }
  | { type: 'menu'; command: MenuCommand }
  | { type: 'navigate'; route: Route };

/** `window.tributary`. Shell events arrive as the window's own `message` events. */
export type Bridge = {
  [Name in keyof ShellCalls]: (
    input: InputOf<ShellCalls[Name]>,
  ) => Promise<ResultOf<ShellCalls[Name]>>;
} & {
  /** Of a file that was dropped on the window. */
  pathOf: (file: File) => string;
};

/** Between the supervisor and the utility process. `connect` comes with a MessagePort. */
export type SupervisorMessage =
  | { type: 'start'; hubToken: string | null }
  | { type: 'connect' | 'stop' }
  | { type: 'proxies'; origin: string; proxies: string };
export type UtilityMessage =
  | { type: 'ready' | 'handover' }
  | { type: 'failed'; reason: string }
  | { type: 'find-proxies'; origin: string };
