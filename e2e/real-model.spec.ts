import type { Page } from '@playwright/test';
import { basename } from 'node:path';
import { whyNoHub } from '../app/testing/hub';
import { ask, button, configure, finished } from './chat-page';
import { expect, makeDrives, screenshots, test } from './harness';
import { addFolders, continueTo, lookUp } from './setup-page';

const MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const DOWNLOAD_MS = 600_000;
const ANSWER_MS = 120_000;

/** A small model is read within a second, so the figure is watched closely. */
function showsReads(page: Page, drive: string) {
  const reading = (name: string) =>
    [...document.querySelectorAll('[aria-label="Live speed"] li')].some(({ textContent }) =>
      new RegExp(`^${name}[\\d.]+ [kMG]B/s`).test(textContent),
    );
  return page.waitForFunction(reading, drive, { polling: 50, timeout: ANSWER_MS });
}

test('a Hub model on four folders knows the capital of France, and the charts move', async ({
  app,
}) => {
  const reason = await whyNoHub();
  test.skip(reason !== undefined, reason);
  test.setTimeout(DOWNLOAD_MS + 2 * ANSWER_MS);
  const drives = makeDrives(app);
  const page = await app.launch();

  await button(page, 'Choose model and drives').click();
  await lookUp(page, MODEL);
  await expect(page.getByText('apache-2.0')).toBeVisible({ timeout: 60_000 });
  await continueTo(page, 'Choose drives');
  await addFolders(app, drives);
  await continueTo(page, 'Measure their speed');
  await continueTo(page, 'Review the plan');
  await button(page, 'Install').click();
  await button(page, 'Start chatting').click({ timeout: DOWNLOAD_MS });

  await configure(page, { Temperature: 0, 'Token limit': 24 });
  const charts = page.getByRole('region', { name: 'Live speed' }).getByRole('listitem');
  await expect(charts).toContainText(['0 tokens/s']);
  const everyDriveIsRead = Promise.all(drives.map((drive) => showsReads(page, basename(drive))));
  await ask(page, 'What is the capital of France?');
  await expect((await finished(page, ANSWER_MS)).getByTestId('answer-text')).toContainText('Paris');

  await everyDriveIsRead;
  // Idle seconds are drawn as a sliver, and the fastest one at full height.
  const decodeChart = charts.first().locator('path');
  await expect
    .poll(() => decodeChart.evaluate((path: SVGPathElement) => path.getBBox().height))
    .toBeGreaterThan(0.5);
  await screenshots(page, 'paris');
});
