import { readFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from '@playwright/test';
import { parse } from 'csv-parse/sync';
import { readXlsxObjects } from 'hucre/xlsx';
import { expect, expectAccessible, installModel, screenshots, test, type App } from './harness';

const FILES = ['cache.py', 'lexer.py', 'main.py', 'parser.py', 'server.py', 'store.py'];

const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const status = (page: Page) => page.getByRole('group', { name: 'Status' });
const rows = (page: Page) => page.getByRole('region', { name: 'Results' }).locator('tbody tr');

function makeProject(scratch: string) {
  const folder = join(scratch, 'project');
  mkdirSync(folder);
  for (const name of FILES) writeFileSync(join(folder, name), `def ${name.slice(0, -3)}(): pass\n`);
  writeFileSync(join(folder, '.gitignore'), '*.log\n');
  writeFileSync(join(folder, 'run.log'), 'ignored');
  writeFileSync(join(folder, 'logo.png'), Uint8Array.of(137, 0, 0));
  return folder;
}

async function exportAs(app: App, label: string, path: string) {
  await app.answerPicker(path);
  await button(app.page, 'Export').click();
  await app.page.getByRole('menuitem', { name: label }).click();
  await expect(app.page.getByText(`to ${path.split('/').at(-1)}`)).toBeVisible();
  return readFileSync(path, 'utf8');
}

test('a job from a folder goes on after a restart, and exports its results', async ({
  app,
  scratch,
}) => {
  await installModel(app);
  let page = await app.launch();
  await app.goTo('Jobs');
  await button(page, 'New job').click();
  await app.answerPicker(makeProject(scratch));
  await button(page, 'Choose folder…').click();
  await page.getByRole('radio', { name: 'Summaries' }).click();
  const preview = page.getByRole('region', { name: 'Preview' });
  await expect(preview).toContainText('Summarise the text below');
  await expect(preview.getByRole('group', { name: 'Requests' })).toContainText('6');
  await expect(preview).toContainText('logo.png: binary');
  await expectAccessible(page);
  await screenshots(page, 'new-job');

  await page.getByRole('textbox', { name: 'Template' }).fill('Audit {{path}}: {{content}}');
  await page.getByLabel('Reasoning token cap').fill('5');
  await page.getByLabel('Token limit in all').fill('60');
  await button(page, 'Try three first').click();
  await expect(status(page)).toContainText('Paused3 of 6 answered', { timeout: 60_000 });
  await expect(rows(page).first()).toContainText(/Answered|Cut off/);
  const tried = await rows(page).first().innerText();
  await app.quit();

  // Drives this slow keep the rest of the job running until the app is killed.
  page = await app.launch({
    TRIBUTARY_TUNING: JSON.stringify({ driveCaps: [2e4, 2e4, 2e4, 2e4] }),
  });
  await app.goTo('Jobs');
  await button(page, 'Resume').click();
  await expect(status(page)).toContainText('Running3 of 6 answered');
  await expect(page.getByRole('group', { name: 'Expected finish' })).toBeVisible();
  expect((await app.desktop()).keepsAwake).toBe(true);
  await screenshots(page, 'running');
  await app.kill();

  page = await app.launch();
  await app.goTo('Jobs');
  await expect(status(page)).toContainText('Done6 of 6 answered', { timeout: 60_000 });
  await expect(rows(page).first()).toHaveText(tried, { useInnerText: true });
  await expectAccessible(page);
  await screenshots(page, 'job');

  await page.getByRole('searchbox', { name: 'Search results' }).fill('def SERVER');
  await expect(rows(page)).toHaveCount(1);
  await button(page, 'server.py').click();
  const detail = page.getByRole('dialog', { name: 'server.py' });
  await expect(detail).toContainText(/tokens in .* seed \d+ · on the CPU/);
  await expectAccessible(page);
  await screenshots(page, 'result');
  await button(page, 'Close').click();

  // However long a closing menu would fade, its button opens it again at once.
  await page.addStyleTag({
    content: '[role="menu"][data-state="closed"] { animation-duration: 20s }',
  });
  const table = parse(await exportAs(app, 'CSV table', join(scratch, 'a.csv')), {
    bom: true,
    columns: true,
  });
  expect(table).toMatchObject(FILES.map((path) => ({ path, lines: '1-1', error: '' })));
  const output = await exportAs(app, 'OpenAI Batch output', join(scratch, 'a.jsonl'));
  expect(
    output
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject(
    FILES.map((custom_id) => ({ custom_id, response: { status_code: 200 }, error: null })),
  );
  expect(await exportAs(app, 'Markdown report', join(scratch, 'a.md'))).toContain('## store.py');
});

test('a job from a table names a bad line, waits for mains and ends with the window closed', async ({
  app,
  scratch,
}) => {
  await installModel(app);
  let page = await app.launch();
  const client = await app.connect();
  await client.call('system.reportPower', { onBattery: true });
  const path = join(scratch, 'towns.csv');
  const choose = async (text: string) => {
    writeFileSync(path, text);
    await app.answerPicker(path);
    await button(page, 'Choose file…').click();
  };
  await app.goTo('Jobs');
  await button(page, 'New job').click();
  await choose('Name;Town\nAda;Bath;Ely\n');
  await expect(page.getByRole('alert')).toContainText('towns.csv, line 2');
  await expect(button(page, 'Start job')).toBeDisabled();
  await choose('Name;Town\nAda;Bath\nBo;Ely\n');
  await expect(page.getByRole('region', { name: 'Preview' })).toContainText('Name: Ada Town: Bath');
  await page.getByLabel('Token limit in all').fill('0');
  await expect(page.getByText('The token limit must be a whole number, 1 or more.')).toBeVisible();
  await page.getByLabel('Token limit in all').fill('5');
  await page.getByRole('checkbox', { name: 'Run only on mains power' }).check();
  await button(page, 'Start job').click();
  await expect(status(page)).toContainText('Waiting for mains power');

  await app.closeWindow();
  await client.call('system.reportPower', { onBattery: false });
  await expect
    .poll(async () => (await app.desktop()).notifications, { timeout: 60_000 })
    .toContainEqual({
      title: 'towns.csv is done',
      body: expect.stringContaining('2 of 2 answered'),
    });
  await app.clickLastNotification();
  page = await app.findWindow();
  await expect(status(page)).toContainText('Done');
  await expect(rows(page).first()).toContainText('Ada · BathCut off');
  await expect(page.getByRole('group', { name: 'Model' })).toContainText('On the CPU');
  await button(page, 'More actions').click();
  await page.getByRole('menuitem', { name: 'Rename' }).click();
  await page.getByRole('dialog').getByLabel('Name').fill('Towns');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('heading', { name: 'Towns', exact: true })).toBeVisible();
  await page.setViewportSize({ width: 860, height: 560 });
  await screenshots(page, 'small-job');
  await page.getByText('Speed and writes').click();
  await expect(page.getByRole('figure', { name: 'Throughput' })).toBeVisible();
  await screenshots(page, 'small-job-speed');

  await button(page, 'More actions').click();
  await page.getByRole('menuitem', { name: 'Delete' }).click();
  await button(page, 'Delete').click();
  await expect(page.getByRole('heading', { name: 'Put the night to work' })).toBeVisible();
  client.close();
});

test('labels and fields, in the smallest window', async ({ app, scratch }) => {
  await installModel(app);
  const page = await app.launch();
  await page.setViewportSize({ width: 860, height: 560 });
  const preview = page.getByRole('region', { name: 'Preview' });
  const path = join(scratch, 'reviews.csv');
  writeFileSync(path, 'review\nGreat\nBroke\n');
  await app.goTo('Jobs');
  await button(page, 'New job').click();
  await app.answerPicker(path);
  await button(page, 'Choose file…').click();

  await page.getByRole('radio', { name: 'Label' }).click();
  await expect(preview).toContainText('Give at least two labels.');
  await page.getByLabel('Labels, one to a line').fill('happy\n\nnot happy\n');
  await expect(preview).toContainText('at most 2 out');
  await screenshots(page, 'new-labels');

  const options = ['by a set time', 'in set hours'].map((name) =>
    page.getByRole('checkbox', { name }),
  );
  for (const option of options) await option.check();
  for (const [label, hours] of Object.entries({ Deadline: 2, From: 4, To: 6 })) {
    const clock = new Date(Date.now() + hours * 3_600_000).toTimeString().slice(0, 5);
    await page.getByLabel(label, { exact: true }).fill(clock);
  }
  await expect(preview.getByRole('group', { name: 'Expected start' })).toBeVisible();
  await preview.getByText('will be missed, with 2 requests').scrollIntoViewIfNeeded();
  await screenshots(page, 'late');
  for (const option of options) await option.uncheck();
  await button(page, 'Start job').click();
  await expect(status(page)).toContainText('2 of 2 answered', { timeout: 60_000 });
  await expect(rows(page).first()).toContainText(/Answered(not )?happy\d+\.\d%/);
  await screenshots(page, 'labels');

  await button(page, 'New job').click();
  await expect(preview).toContainText('2 reused');
  await page.getByRole('checkbox', { name: 'Reuse earlier answers' }).uncheck();
  await expect(preview).not.toContainText('reused');
  await page.getByRole('radio', { name: 'Fields' }).click();
  for (const [index, [name, type]] of [
    ['bought', 'Date'],
    ['broken', 'Yes or no'],
  ].entries()) {
    if (index > 0) await button(page, 'Add field').click();
    const field = page.getByRole('group', { name: `Field ${index + 1}` });
    await field.getByLabel('Name').fill(name!);
    await field.getByLabel('Type').click();
    await page.getByRole('option', { name: type }).click();
  }
  await expect(preview).toContainText('"format":"date"');
  await expectAccessible(page);
  await screenshots(page, 'new-fields');
  await page.getByLabel('Reasoning token cap').fill('2');
  await page.getByLabel('Token limit in all').fill('20');
  await button(page, 'Start job').click();
  await expect(status(page)).toContainText('Failed0 of 2 answered, 2 failed', { timeout: 60_000 });
  await expect(rows(page).first()).toContainText('cut off');
  await button(page, 'Retry failed').click();
  await page.getByRole('dialog').getByLabel('Token limit in all').fill('100');
  await screenshots(page, 'retry');
  await button(page, 'Retry').click();
  await expect(status(page)).toContainText('2 of 2 answered', { timeout: 60_000 });
  await expect(rows(page).first()).toContainText(/Answered\d{4}-\d\d-\d\d(Yes|No)/);
  await screenshots(page, 'fields');
  await button(page, 'Great').click();
  await expect(page.getByRole('region', { name: 'Answer' })).toContainText(/bought\d{4}-/);
  await screenshots(page, 'field-result');
  await button(page, 'Close').click();

  await exportAs(app, 'Excel workbook', join(scratch, 'a.xlsx'));
  const { data } = await readXlsxObjects(readFileSync(join(scratch, 'a.xlsx')), {
    readStyles: true,
  });
  expect(data[0]).toMatchObject({
    review: 'Great',
    bought: expect.anything(),
    broken: expect.any(Boolean),
  });
});
