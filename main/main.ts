import { app } from 'electron';
import { mkdirSync } from 'node:fs';
import { productName, version } from '../package.json';
import { Desktop } from './desktop';
import { builtFile, shellFolder } from './folders';
import { HubToken } from './hub-token';
import { log } from './log';
import { installMenu } from './menu';
import { Notifier } from './notifier';
import { confineSession, confineWebContents } from './security';
import { answerShellCalls } from './shell-calls';
import { Supervisor } from './supervisor';
import { MainWindow } from './window';

function start(): void {
  log(`${productName} ${version} on Electron ${process.versions.electron}`);
  // Run from a checkout, the app is inside Electron's own bundle, with that icon.
  if (!app.isPackaged) app.dock?.setIcon(builtFile('../assets/icon.png'));
  confineSession();
  const window = new MainWindow();
  const hubToken = new HubToken();
  const supervisor = new Supervisor(hubToken);
  const desktop = new Desktop(supervisor, new Notifier(window), hubToken);
  answerShellCalls({ window, supervisor, desktop, hubToken });
  installMenu(window);

  let stopping: Promise<void> | undefined;
  const reopen = (): void => (stopping ? undefined : window.show());
  app.on('activate', reopen).on('second-instance', reopen);
  // Listening is what keeps the app, and its work, running without a window.
  app.on('window-all-closed', () => {});
  app.on('will-quit', (event) => {
    event.preventDefault();
    stopping ??= supervisor.stop().then(() => app.exit());
  });

  supervisor.start();
  window.show();
}

app.setName(productName);
mkdirSync(shellFolder, { recursive: true, mode: 0o700 });
// The single-instance lock lives here too, so there is one app to a data folder.
app.setPath('userData', shellFolder);
if (app.requestSingleInstanceLock()) {
  confineWebContents();
  void app.whenReady().then(start);
} else {
  app.quit();
}
