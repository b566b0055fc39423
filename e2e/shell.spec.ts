import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attachOrHost } from '../app/host/ownership';
import { prepareHome } from '../app/host/home';
import { expect, expectAccessible, installModel, runCli, test, type App } from './harness';
import { spawnElectron } from './harness/electron-process';

const appLog = (app: App) => readFileSync(join(app.home, 'logs/app.log'), 'utf8');
const currentScreen = (app: App) =>
  app.page.getByRole('navigation', { name: 'Screens' }).locator('[aria-current]');
const bounds = (app: App) =>
  app.evaluateInMain(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.getBounds());

test('opens on setup, and every empty screen is reached by menu and keyboard', async ({ app }) => {
  const page = await app.launch();
  await expect(currentScreen(app)).toHaveText('Add model');
  await page.getByRole('button', { name: 'Jobs', exact: true }).focus();
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await expect(currentScreen(app)).toHaveText('Models');

  for (const name of ['Chat', 'Jobs', 'Models', 'Monitor']) {
    await app.chooseMenuItem(name);
    await expect(currentScreen(app)).toHaveText(name);
    await expectAccessible(page);
  }
  await app.chooseMenuItem('New Chat');
  await expect(currentScreen(app)).toHaveText('Chat');
});

test('works without its window, which a second start brings back in its place', async ({ app }) => {
  await installModel(app);
  await app.launch();
  await expect(currentScreen(app)).toHaveText('Chat');
  const place = { x: 40, y: 60, width: 900, height: 600 };
  await app.evaluateInMain(
    ({ BrowserWindow }, to) => BrowserWindow.getAllWindows()[0]!.setBounds(to),
    place,
  );
  await expect.poll(() => bounds(app)).toEqual(place);
  const engine = await app.enginePid();
  await app.closeWindow();

  const request = ['--model', 'tiny', '--ids', '1,2', '--max-tokens', '3', '--temperature', '0'];
  const { stdout } = await runCli(app, 'generate', ...request, '--json');
  expect(JSON.parse(stdout).ids).toHaveLength(3);
  expect(await spawnElectron({ TRIBUTARY_HOME: app.home }).exited).toBe(0);
  await app.findWindow();
  expect(await bounds(app)).toEqual(place);
  expect(await app.enginePid()).toBe(engine);

  expect(await app.quit()).toBe(0);
  expect(readFileSync(join(app.home, 'logs/engine.log'), 'utf8')).toContain(`[${engine}] Stopped`);
});

test('joins a command that owns the data folder, shows its work, and takes over', async ({
  app,
}) => {
  const { host } = await attachOrHost(prepareHome(app.home), { resumesWork: false });
  await app.launch();
  const { emit } = host!.context;
  expect(await app.desktop()).toMatchObject({ askedToNotify: false });

  emit('system.activities', [{ label: 'Installing', progress: 0.25 }]);
  await expect.poll(async () => (await app.desktop()).dockProgress.at(-1)).toBe(0.25);
  expect(await app.desktop()).toMatchObject({ keepsAwake: true, askedToNotify: true });
  await app.closeWindow();
  emit('system.activities', []);
  emit('system.notice', { title: 'Done', body: 'All of it', route: { screen: 'jobs' } });
  await expect
    .poll(() => app.desktop())
    .toMatchObject({ keepsAwake: false, notifications: [{ title: 'Done', body: 'All of it' }] });
  expect((await app.desktop()).dockProgress.at(-1)).toBe(-1);
  await app.clickLastNotification();
  const page = await app.findWindow();
  await expect(currentScreen(app)).toHaveText('Jobs');

  // What macOS answers an unsigned app.
  await app.goTo('Models');
  const dock = await app.evaluateInMain(({ app, desktop }) => {
    desktop.notifications[0]!.emit('failed', {}, 'UNErrorDomain error 1');
    const shown = { ...desktop.dockIcon, item: desktop.dockMenu!.items[0]!.label };
    desktop.dockMenu!.items[0]!.click();
    app.emit('browser-window-focus');
    return { ...shown, badgeOnReturn: desktop.dockIcon.badge };
  });
  expect(dock).toEqual({ badge: '1', bounces: 1, item: 'Done', badgeOnReturn: '' });
  await expect(currentScreen(app)).toHaveText('Jobs');

  await host!.deserted();
  await host!.stop();
  await expect.poll(() => appLog(app)).toContain('the app takes over');
  await app.goTo('Settings');
  await expect(page.getByLabel('Threads')).toBeVisible();
  expect(appLog(app)).not.toContain('died');
});

test('restarts a killed engine, says why in the log, and reads its state again', async ({
  app,
}) => {
  const page = await app.launch();
  await app.goTo('Settings');
  const killed = await app.enginePid();
  await app.killEngine();
  await page.getByLabel('Saved states').fill('7');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('region', { name: 'Engine restart' })).toBeHidden();
  const client = await app.connect();
  await expect.poll(() => client.call('system.settings')).toMatchObject({ savedStateBytes: 7e9 });
  expect(await app.enginePid()).not.toBe(killed);
  expect(appLog(app)).toMatch(/The engine died: /);
  expect(appLog(app)).toMatch(/reason: killed, with status 9/);
});

test('a crash loop stops with its cause, and can be left once that is mended', async ({ app }) => {
  const database = join(prepareHome(app.home), 'tributary.db');
  writeFileSync(database, 'This is no database. '.repeat(100));
  const page = await app.launch();
  await expect(page.getByRole('heading', { name: 'The engine keeps stopping' })).toBeVisible();
  await expect(page.getByRole('alert')).toContainText(`Cannot open ${database}`);
  await expectAccessible(page);
  expect(appLog(app).match(/The engine started/g)).toHaveLength(4);
  await page.getByRole('button', { name: 'Show logs' }).click();
  await expect
    .poll(() => app.desktop())
    .toMatchObject({ revealed: [join(app.home, 'logs/app.log')] });

  writeFileSync(database, '');
  await page.getByRole('button', { name: 'Restart engine' }).click();
  await expect(currentScreen(app)).toHaveText('Add model');
});
