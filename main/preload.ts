import { contextBridge, ipcRenderer, webUtils } from 'electron';
import type { Bridge, ShellCalls, ShellEvent, ShellReply } from '../app/protocol/shell';

/** The part of the page's window that is used here: this folder is checked without DOM types. */
declare const window: { postMessage(event: ShellEvent, origin: string, ports: unknown[]): void };

function request<Name extends keyof ShellCalls>(name: Name): Bridge[Name] {
  return (async (input: unknown) => {
    const reply = (await ipcRenderer.invoke(name, input)) as ShellReply;
    if ('error' in reply) throw new Error(reply.error);
    return reply.value;
  }) as Bridge[Name];
}

contextBridge.exposeInMainWorld('tributary', {
  attach: request('attach'),
  restartEngine: request('restartEngine'),
  pickFiles: request('pickFiles'),
  pickFolders: request('pickFolders'),
  pickSavePath: request('pickSavePath'),
  reveal: request('reveal'),
  openDocument: request('openDocument'),
  revealLogs: request('revealLogs'),
  eraseLocalStorage: request('eraseLocalStorage'),
  hubTokenState: request('hubTokenState'),
  setHubToken: request('setHubToken'),
  pathOf: (file) => webUtils.getPathForFile(file),
} satisfies Bridge);

// A port cannot cross the context bridge, but it can be posted. "/" means this origin only.
ipcRenderer.on('shell-event', ({ ports }, event: ShellEvent) =>
  window.postMessage(event, '/', ports),
);
