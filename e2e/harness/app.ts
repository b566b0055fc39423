import { chromium, expect, type BrowserContext, type Page } from '@playwright/test';
import { connectTo } from '../../app/host/socket';
import { createClient, type Client } from '../../app/protocol/client';
import { spawnElectron } from './electron-process';

type ElectronProcess = ReturnType<typeof spawnElectron>;
type ScreenName = 'Chat' | 'Jobs' | 'Models' | 'Monitor' | 'Collections' | 'Add model' | 'Settings';

/** The real app on one data folder. It can be quit or killed, and launched again. */
export class App {
  page!: Page;
  /** Uncaught errors of every page so far. */
  readonly pageErrors: string[] = [];
  private process?: ElectronProcess;
  private context!: BrowserContext;

  constructor(readonly home: string) {}

  async launch(env: NodeJS.ProcessEnv = {}, packaged?: string): Promise<Page> {
    this.process = spawnElectron({ TRIBUTARY_HOME: this.home, ...env }, packaged);
    const browser = await chromium.connectOverCDP(await this.process.debuggingAddress());
    this.context = browser.contexts()[0]!;
    return this.findWindow();
  }

  /** Waits for the window, as after `closeWindow` and something that opens it again. */
  async findWindow(): Promise<Page> {
    this.page = this.context.pages()[0] ?? (await this.context.waitForEvent('page'));
    this.page.on('pageerror', (error) => this.pageErrors.push(error.stack ?? error.message));
    this.page.setDefaultTimeout(30_000);
    // Playwright would otherwise hold the page to the light theme.
    await this.page.emulateMedia({ colorScheme: null });
    await this.page.getByRole('navigation', { name: 'Screens' }).waitFor();
    await this.page
      .getByRole('status', { name: 'Starting', exact: true })
      .waitFor({ state: 'hidden' });
    return this.page;
  }

  evaluateInMain: ElectronProcess['evaluate'] = (work, argument) =>
    this.process!.evaluate(work, argument);

  /** A connection to the running app's services, as the command line has. */
  async connect(): Promise<Client> {
    const channel = await connectTo(this.home);
    if (!channel) throw new Error('The services are not running');
    return createClient(channel);
  }

  async goTo(name: ScreenName) {
    const sidebar = this.page.getByRole('navigation', { name: 'Screens' });
    await sidebar.getByRole('button', { name }).click();
  }

  /** Key presses sent through the debugger never reach the menu bar. */
  async chooseMenuItem(label: string) {
    await this.evaluateInMain(({ Menu }, wanted) => {
      const items = Menu.getApplicationMenu()!.items.flatMap((menu) => menu.submenu!.items);
      items.find((item) => item.label === wanted)!.click();
    }, label);
  }

  /** Answers the next open or save picker. One that has no answer is cancelled. */
  async answerPicker(...paths: string[]) {
    await this.evaluateInMain(({ desktop }, answer) => desktop.picks.push(answer), paths);
  }

  /** What has left the app since its launch. */
  desktop() {
    return this.evaluateInMain(({ desktop, powerSaveBlocker }) => ({
      links: desktop.links,
      revealed: desktop.revealed,
      opened: desktop.opened,
      notifications: desktop.notifications.map(({ title, body }) => ({ title, body })),
      askedToNotify: desktop.askedToNotify,
      pickerFolder: desktop.pickerFolder,
      dockProgress: desktop.dock,
      keepsAwake: desktop.blockers.some((id) => powerSaveBlocker.isStarted(id)),
    }));
  }

  async clickLastNotification() {
    await this.evaluateInMain(({ desktop }) => desktop.notifications.at(-1)!.emit('click'));
  }

  async closeWindow() {
    const closed = this.page.waitForEvent('close');
    await this.evaluateInMain(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.close());
    await closed;
  }

  /** As a click on the Dock icon does. */
  async reopenWindow(): Promise<Page> {
    await this.evaluateInMain(({ app }) => app.emit('activate'));
    return this.findWindow();
  }

  /** Waits until there is an engine process. */
  async enginePid(): Promise<number> {
    let pid: number | undefined;
    const find = async () =>
      (pid = await this.evaluateInMain(
        ({ app }) => app.getAppMetrics().find(({ name }) => name === 'Tributary Engine')?.pid,
      ));
    await expect.poll(find).toBeDefined();
    return pid!;
  }

  /** Resolves once the page has heard of it. The app restarts the engine by itself. */
  async killEngine() {
    const pid = await this.enginePid();
    const heard = await this.page.evaluateHandle(() => ({
      done: new Promise((resolve) => addEventListener('message', resolve, { once: true })),
    }));
    process.kill(pid, 'SIGKILL');
    await heard.evaluate(async ({ done }) => void (await done));
  }

  /** `kill -9` to every process of the app. */
  async kill() {
    await this.process?.kill();
  }

  /** As the user would. Resolves to the exit code. */
  async quit() {
    await this.evaluateInMain(({ app }) => void setTimeout(() => app.quit()));
    return this.process!.exited;
  }
}
