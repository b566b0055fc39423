import { dialog, ipcMain, session, shell, type OpenDialogOptions } from 'electron';
import type { z } from 'zod';
import type { ResultOf } from '../app/protocol/contract';
import { errorMessage } from '../app/protocol/messages';
import { shellCalls, type ShellCalls, type ShellReply } from '../app/protocol/shell';
import type { Desktop } from './desktop';
import { logFile } from './folders';
import type { HubToken } from './hub-token';
import { openDocument } from './open-document';
import type { Supervisor } from './supervisor';
import type { MainWindow } from './window';

const VOLUMES_FOLDER = process.platform === 'darwin' ? '/Volumes' : '/media';

type ShellHandlers = {
  [Name in keyof ShellCalls]: (
    input: z.output<ShellCalls[Name]['input']>,
  ) => ResultOf<ShellCalls[Name]> | Promise<ResultOf<ShellCalls[Name]>>;
};

interface Shell {
  window: MainWindow;
  supervisor: Supervisor;
  desktop: Desktop;
  hubToken: HubToken;
}

function sendEngineStatus({ window, supervisor }: Shell): void {
  if (!window.isListening) return;
  const { status } = supervisor;
  window.send({ type: 'engine', status }, status.state === 'running' ? [supervisor.connect()] : []);
}

/** A name may come from a chat's title, and must not choose the folder. */
function fileNameFrom(name: string): string {
  return name.replace(/[/\\:\p{Cc}]/gu, ' ').replace(/^[. ]+/, '');
}

function createHandlers(parts: Shell): ShellHandlers {
  const { window, supervisor, desktop, hubToken } = parts;
  const pick = async (options: OpenDialogOptions, multiple?: boolean): Promise<string[]> => {
    if (multiple) options.properties?.push('multiSelections');
    // A sheet on macOS shows its message and no title.
    const sheet = { ...options, message: options.title };
    return (await dialog.showOpenDialog(window.current!, sheet)).filePaths;
  };
  return {
    attach() {
      window.markListening();
      sendEngineStatus(parts);
    },
    restartEngine: () => supervisor.start(),
    pickFiles: ({ title, filters, multiple }) =>
      pick({ title, filters, properties: ['openFile'] }, multiple),
    pickFolders: ({ title, multiple, drives }) => {
      const defaultPath = drives ? VOLUMES_FOLDER : undefined;
      return pick(
        { title, defaultPath, properties: ['openDirectory', 'createDirectory'] },
        multiple,
      );
    },
    async pickSavePath({ title, filters, defaultName }) {
      const options = { title, filters, defaultPath: fileNameFrom(defaultName) };
      const { canceled, filePath } = await dialog.showSaveDialog(window.current!, options);
      return canceled ? null : filePath;
    },
    reveal: (path) => shell.showItemInFolder(path),
    openDocument,
    revealLogs: () => shell.showItemInFolder(logFile),
    eraseLocalStorage: () =>
      session.defaultSession.clearStorageData({ storages: ['localstorage'] }),
    hubTokenState: () => hubToken.state,
    async setHubToken(token) {
      hubToken.set(token);
      await desktop.shareHubToken();
      return hubToken.state;
    },
  };
}

/** The one place where the page's requests enter, and where their sender and input are checked. */
export function answerShellCalls(parts: Shell): void {
  const handlers = createHandlers(parts);
  parts.supervisor.on('status', () => sendEngineStatus(parts));
  for (const name of Object.keys(shellCalls) as (keyof ShellCalls)[]) {
    ipcMain.handle(name, async (event, input: unknown): Promise<ShellReply> => {
      const parsed = shellCalls[name].input.safeParse(input);
      if (!parts.window.isSender(event) || !parsed.success) {
        return { error: `Invalid request ${name}.` };
      }
      try {
        return { value: await handlers[name](parsed.data as never) };
      } catch (error) {
        return { error: errorMessage(error) };
      }
    });
  }
}
