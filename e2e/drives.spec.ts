import type { Page } from '@playwright/test';
import { cpSync, mkdirSync, readdirSync, renameSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { button } from './chat-page';
import {
  App,
  expect,
  expectAccessible,
  installModel,
  makeDrives,
  runCli,
  screenshots,
  test,
  tinyCheckpoint,
} from './harness';
import { addFolders } from './setup-page';

const row = (page: Page, name: string) => page.getByRole('row', { name });
const names = (page: Page) => page.getByRole('rowheader').locator('> :first-child');

async function chooseAction(page: Page, drive: string, action: string) {
  await button(page, `Actions for ${drive}`).click();
  await page.getByRole('menuitem', { name: action }).click();
}

function truncateWeights(drive: string) {
  const files = readdirSync(drive, { recursive: true, encoding: 'utf8' });
  truncateSync(join(drive, files.filter((file) => file.endsWith('.weights')).sort()[1]!));
}

test('drives are adopted, measured, verified, repaired, replaced, retired and emptied', async ({
  app,
  scratch,
}) => {
  const otherMac = new App(join(scratch, 'other home'));
  const source = join(scratch, 'source');
  cpSync(tinyCheckpoint, source, { recursive: true });
  const drives = await installModel(otherMac, source);
  const page = await app.launch();
  await app.goTo('Models');

  await test.step('adopt and measure', async () => {
    await expect(page.getByText('No model on your drives yet')).toBeVisible();
    await app.answerPicker(...drives);
    await button(page, 'Adopt drives…').click();
    await expect(page.getByText('Connected')).toHaveCount(4);
    await button(page, 'Measure speed').click();
    await expect(page.getByText(/\d+% of baseline/)).toHaveCount(4);
  });

  await test.step('verify and repair', async () => {
    truncateWeights(drives[1]!);
    await button(page, 'Verify').click();
    await expect(page.getByRole('alert')).toContainText(`Damage on ${drives[1]}.`);
    await expect(row(page, 'Drive B')).toContainText('Damaged');
    await expectAccessible(page);
    await screenshots(page, 'damaged');
    await button(page, 'Repair').click();
    await expect(page.getByText('Repaired tiny')).toBeVisible();
    await button(page, 'Verify').click();
    await expect(page.getByText('no damage')).toBeVisible();
  });

  await test.step('a dead drive is not found in the wrong folder', async () => {
    rmSync(drives[0]!, { recursive: true });
    mkdirSync(drives[0]!);
    renameSync(source, `${source} moved`);
    await expect(row(page, 'Drive A')).toContainText('Missing');
    await app.answerPicker(drives[1]!);
    await chooseAction(page, 'Drive A', 'Locate…');
    await expect(page.getByText('is another of the drives of tiny')).toBeVisible();
  });

  await test.step('a move that lacks its source is cancelled', async () => {
    const replacing = runCli(app, 'replace-drive', drives[0]!, drives[0]!, '--model', 'tiny');
    await expect(replacing).rejects.toThrow('could not be fetched again');
    await expect(button(page, 'Repair')).toBeEnabled();
    await expectAccessible(page);
    await screenshots(page, 'stuck');
    await button(page, 'Cancel move').click();
    await expect(page.getByText('Needs a drive')).toBeVisible();
    await expect(names(page)).toHaveCount(4);
  });

  await test.step('a new drive takes its path, and the source is found again', async () => {
    await chooseAction(page, 'Drive A', 'Replace…');
    await addFolders(app, [drives[0]!]);
    await button(page, 'Continue').click();
    await expect(page.getByText('All together')).toBeVisible();
    await button(page, 'Continue').click();
    await page.getByLabel('Space to use on Drive B').fill('5');
    await expect(page.getByText('will be given up')).toBeVisible();
    await expect(button(page, 'Start moving')).toBeEnabled();
    await screenshots(page, 'same-path');
    await button(page, 'Start moving').click();
    await app.answerPicker(`${source} moved`);
    await button(page, 'Resume from folder…').click();
    await expect(page.getByText('Connected')).toHaveCount(4);
    await expect(page.getByText('Ready')).toBeVisible();
  });

  await test.step('replace a drive, and add copies', async () => {
    await chooseAction(page, 'Drive A', 'Replace…');
    await addFolders(app, makeDrives(app, 5).slice(4));
    await button(page, 'Continue').click();
    await expect(page.getByText('All together')).toBeVisible();
    await button(page, 'Continue').click();
    await expect(page.getByLabel('Space to use on Drive B')).toHaveValue('5');
    await page.getByRole('combobox', { name: 'Copies' }).click();
    await page.getByRole('option', { name: '2 copies of everything' }).click();
    await expect(page.getByRole('dialog').getByText('Survives a lost drive')).toBeVisible();
    await expectAccessible(page);
    await screenshots(page, 'replace');
    await button(page, 'Start moving').click();
    await expect(names(page)).toHaveText(['Drive B', 'Drive C', 'Drive D', 'Drive E']);
  });

  await test.step('retire a drive', async () => {
    await expect(button(page, 'Verify')).toBeEnabled();
    await chooseAction(page, 'Drive C', 'Retire…');
    await button(page, 'Start moving').click();
    await expect(names(page)).toHaveText(['Drive B', 'Drive D', 'Drive E']);
    await button(page, 'Verify').click();
    await expect(page.getByText('no damage')).toBeVisible();
    await screenshots(page, 'sound');
  });

  await test.step('remove the model', async () => {
    await button(page, 'Remove…').click();
    await button(page, 'Remove').click();
    await expect(page.getByText('Removed tiny.')).toBeVisible();
    expect(makeDrives(app, 5).flatMap((drive) => readdirSync(drive))).toEqual([]);
  });
});
