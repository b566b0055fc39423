import { AxeBuilder } from '@axe-core/playwright';
import { test as base, expect, type Page } from '@playwright/test';
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { App } from './app';

export { App, expect };

export const fromRoot = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const tinyCheckpoint = fromRoot('app/testing/fixtures/tiny/checkpoint');

/** `app` is not launched yet, so that a test can first install a model. */
export const test = base.extend<{ scratch: string; app: App }>({
  scratch: async ({ browserName }, use) => {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), `tributary-${browserName}-`)));
    await use(folder);
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  },
  app: async ({ scratch }, use, info) => {
    const app = new App(join(scratch, 'home'));
    await use(app);
    if (info.status !== info.expectedStatus) {
      await app.page?.screenshot({ path: info.outputPath('failure.png') }).catch(() => {});
      const logs = join(app.home, 'logs');
      for (const name of existsSync(logs) ? readdirSync(logs) : []) {
        await info.attach(name, { path: join(logs, name) });
      }
    }
    await app.kill();
    expect(app.pageErrors).toEqual([]);
  },
});

/** Runs the built command line on the app's data folder. Rejects if it fails. */
export function runCli(app: App, ...args: string[]) {
  return promisify(execFile)(process.execPath, [fromRoot('out/main/cli.js'), ...args], {
    env: { ...process.env, TRIBUTARY_HOME: app.home },
  });
}

/** Empty folders beside the data folder, to stand for drives. */
export function makeDrives(app: App, count = 4): string[] {
  return Array.from({ length: count }, (_, index) => {
    const folder = join(app.home, '..', `Drive ${'ABCDEFGH'[index]}`);
    mkdirSync(folder, { recursive: true });
    return folder;
  });
}

/** Installs a folder or a Hub id on four drives, and resolves to their folders. */
export async function installModel(app: App, source = tinyCheckpoint, name = 'tiny') {
  const drives = makeDrives(app);
  await runCli(app, 'install', source, '--name', name, ...drives.flatMap((d) => ['--drive', d]));
  return drives;
}

async function setTheme(page: Page, colorScheme: 'light' | 'dark') {
  await page.emulateMedia({ colorScheme });
  await expect(page.locator('.frame')).toContainClass(colorScheme);
  // Colours in mid-fade have no meaningful contrast.
  await page.waitForFunction(() =>
    document
      .getAnimations()
      .every((a) => a.playState !== 'running' || a.effect?.getTiming().iterations === Infinity),
  );
}

/** Fails on any serious or critical fault that axe finds, in the light theme or the dark. */
export async function expectAccessible(page: Page) {
  for (const theme of ['dark', 'light'] as const) {
    await setTheme(page, theme);
    // The default mode opens a second page, which Electron does not allow.
    const axe = new AxeBuilder({ page }).setLegacyMode();
    // The themes differ only in their colours.
    if (theme === 'dark') axe.withRules(['color-contrast', 'link-in-text-block']);
    const { violations } = await axe.analyze();
    const faults = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
      );
    expect(faults, `in the ${theme} theme`).toEqual([]);
  }
}

/** Writes NAME-dark.png and NAME-light.png among the test's results, except in CI. */
export async function screenshots(page: Page, name: string) {
  if (process.env.CI) return setTheme(page, 'light');
  for (const theme of ['dark', 'light'] as const) {
    await setTheme(page, theme);
    await page.screenshot({ path: test.info().outputPath(`${name}-${theme}.png`) });
  }
}
