import type { Page } from '@playwright/test';
import { readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { button } from './chat-page';
import {
  App,
  expect,
  expectAccessible,
  installModel,
  makeDrives,
  screenshots,
  test,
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
  const drives = await installModel(otherMac);
  const page = await app.launch();
  await app.goTo('Drives');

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

  await test.step('replace a drive, and add copies', async () => {
    await chooseAction(page, 'Drive A', 'Replace…');
    await addFolders(app, makeDrives(app, 5).slice(4));
    await button(page, 'Continue').click();
    await expect(page.getByText('All together')).toBeVisible();
    await button(page, 'Continue').click();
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
