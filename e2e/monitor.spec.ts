import { parse } from 'csv-parse/sync';
import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, expectAccessible, installModel, screenshots, test } from './harness';
import { generate } from './harness/generate';

test('the charts follow the engine, show an absent drive, and export', async ({ app, scratch }) => {
  const drives = await installModel(app);
  const page = await app.launch();
  const client = await app.connect();
  const strip = page.getByRole('region', { name: 'Live speed' });
  await expect(strip).toContainText('no model is loaded');
  const { ids } = await generate(client);
  await expect(strip.getByRole('listitem').first()).toContainText(/[1-9].* tokens\/s/);

  await strip.getByRole('button', { name: 'Show all charts' }).click();
  const card = (name: string) => page.getByRole('region', { name });
  await expect(card('Decode rate')).toContainText(`${ids.length} tokens written`);
  await expect(card('Read bandwidth')).toContainText(/[\d.]+ [kM]B read in this range/);
  await expect(card('Read bandwidth').locator('.plot-line')).toHaveCount(4);
  await expect(card('Read bandwidth').locator('.plot-limit')).toHaveCount(4);
  await expect(card('Memory').getByText('−30s')).toBeVisible();
  const plot = card('Memory').locator('rect[fill=transparent]');
  await plot.hover({ position: { x: (await plot.boundingBox())!.width - 1, y: 20 } });
  await expect(page.getByRole('tooltip')).toContainText(/Shared weights [\d.]+ [kM]B/);

  renameSync(drives[1]!, `${drives[1]} unplugged`);
  const meters = card('Read bandwidth').getByRole('listitem');
  await expect(meters).toHaveText([/B\/s of/, /Drive BAbsent/, /B\/s of/, /B\/s of/]);
  await expect(page.getByText(`${drives[1]} is absent`)).toBeVisible();
  await expect(card('Missing drive')).toContainText(`${drives[1]} is missing`);
  await expectAccessible(page);
  await screenshots(page, 'monitor');

  const path = join(scratch, 'figures.csv');
  await page.getByRole('radio', { name: '12 hours' }).click();
  await app.answerPicker(path);
  await page.getByRole('button', { name: 'Export CSV' }).click();
  await expect(page.getByText('Figures exported')).toBeVisible();
  expect(parse(readFileSync(path), { columns: true, bom: true })).toMatchObject([
    { 'generated tokens': `${ids.length}`, [`${drives[1]} state`]: 'absent' },
  ]);
});
