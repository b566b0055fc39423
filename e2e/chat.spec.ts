import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { wordFile } from '../app/documents/testing/files';
import type { Page } from '@playwright/test';
import { writeTalkativeModel } from '../app/chat/testing/talkative';
import {
  answers,
  ask,
  button,
  chatList,
  chooseEffort,
  configure,
  finished,
  lastAnswer,
  messageBox,
  openChat,
} from './chat-page';
import {
  expect,
  expectAccessible,
  installModel,
  screenshots,
  test,
  tinyCheckpoint,
  type App,
} from './harness';

function installTalkativeModel(app: App) {
  return installModel(app, writeTalkativeModel(tinyCheckpoint, `${app.home}-checkpoint`));
}

async function newChat(page: Page, effort: string, limit: number | '' = '') {
  await button(page, 'New chat').click();
  await chooseEffort(page, effort);
  await configure(page, { Seed: 1, 'Token limit': limit });
}

const shownText = (page: Page) =>
  lastAnswer(page).getByTestId('reasoning-text').textContent() as Promise<string>;

async function textGrows(page: Page, from = '') {
  await expect
    .poll(async () => (await shownText(page)).length, { intervals: [20] })
    .toBeGreaterThan(from.length + 20);
  return shownText(page);
}

async function expectNothingCovered(page: Page) {
  const toast = await page.locator('[data-sonner-toast]').boundingBox();
  const screen = await page.locator('.frame-screen').boundingBox();
  expect(toast!.y).toBeGreaterThanOrEqual(screen!.y + screen!.height);
}

async function sampledIds(app: App, conversation: number, path: string): Promise<number[]> {
  const client = await app.connect();
  await client.call('chat.export', { conversation, format: 'json', path });
  client.close();
  return JSON.parse(readFileSync(path, 'utf8')).turns[0].ids;
}

test('an answer outlives its engine and the app, and goes on as if unbroken', async ({
  app,
  scratch,
}) => {
  await installTalkativeModel(app);
  let page = await app.launch();
  await newChat(page, 'Low effort');
  await ask(page, 'Hello');

  async function expectKept(text: string) {
    await expect(lastAnswer(page)).toHaveAttribute('data-status', 'interrupted');
    const kept = await shownText(page);
    expect(kept.slice(0, text.length)).toBe(text);
    await button(page, 'Continue').click();
    return textGrows(page, kept);
  }
  /** Freezing the engine first lets the page show everything that it was sent. */
  async function freeze() {
    process.kill(await app.enginePid(), 'SIGSTOP');
    await page.evaluate(() => new Promise(requestAnimationFrame));
    return shownText(page);
  }

  await textGrows(page);
  const beforeEngineDied = await freeze();
  await app.killEngine();
  await expectKept(beforeEngineDied);

  const beforeAppDied = await freeze();
  await app.kill();
  page = await app.launch();
  await openChat(page, 'Hello');
  await expectKept(beforeAppDied);

  await button(page, 'Stop').click();
  await expect(lastAnswer(page)).toHaveAttribute('data-status', 'stopped');
  await button(page, 'Continue').click();
  await expect(lastAnswer(page)).toHaveAttribute('data-status', 'running');
  await app.goTo('Monitor');
  await app.chooseMenuItem('Stop Answer');
  await expect(page.getByText('Stopped “Hello”')).toBeVisible();
  await button(page, 'Show').click();
  await finished(page);
  const broken = await sampledIds(app, 1, join(scratch, 'broken.json'));

  await newChat(page, 'Low effort', broken.length);
  await ask(page, 'Hello');
  await finished(page);
  expect(await sampledIds(app, 2, join(scratch, 'unbroken.json'))).toEqual(broken);
});

test('attaches files, shows costs, and keeps each version of an answer', async ({
  app,
  scratch,
}) => {
  await installTalkativeModel(app);
  let page = await app.launch();
  await expect(page.getByRole('combobox', { name: 'Reasoning effort' })).toHaveText('Low effort');
  await expectAccessible(page);
  await screenshots(page, 'new-chat');
  await newChat(page, 'No reasoning', 24);

  writeFileSync(join(scratch, 'notes.docx'), wordFile(['Buy milk']));
  writeFileSync(join(scratch, 'photo.png'), Buffer.from([0x89, 0x50, 0]));
  const picker = page.waitForEvent('filechooser');
  await button(page, 'Attach files').click();
  await (await picker).setFiles([join(scratch, 'notes.docx'), join(scratch, 'photo.png')]);
  await expect(page.getByText("photo.png can't be attached: binary")).toBeVisible();
  await expect(page.getByText('Reading…')).toHaveCount(0);
  await expectNothingCovered(page);
  await button(page, 'Close toast').click();
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(['print(1)'], 'main.py'));
    return transfer;
  });
  await messageBox(page).dispatchEvent('drop', { dataTransfer });
  await button(page, 'Remove main.py').waitFor();
  const buffer = Buffer.from([0xcc, 0xe8, 0xf0]);
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'old.txt', mimeType: 'text/plain', buffer });
  await page.getByRole('combobox', { name: 'Text encoding' }).click();
  await page.getByRole('option', { name: 'Cyrillic' }).click();
  await expect(page.getByLabel('Sample')).toHaveValue('Мир');
  await screenshots(page, 'encoding');
  await button(page, 'Attach').click();
  await button(page, 'Remove old.txt').click();
  await app.closeWindow();
  page = await app.reopenWindow();
  await expect(page.getByRole('combobox', { name: 'Reasoning effort' })).toHaveText('No reasoning');
  await expect(page.getByRole('list', { name: 'Attached files' }).getByRole('listitem')).toHaveText(
    ['notes.docx', 'main.py'],
  );
  await expect(page.getByTestId('estimate')).toHaveText(/^\d+ tokens · answer starts in/);

  await messageBox(page).fill('Summarise');
  await messageBox(page).press('Enter');
  await expect(await finished(page)).toContainText(
    /tiny · CPU · [\d.,]+ tokens\/s · [\d.]+ a step · first token in .+ · .+B read/,
  );
  const prompt = page.getByRole('article', { name: 'Your message' });
  await expect(prompt).toContainText('main.py');
  const original = await lastAnswer(page).getByTestId('answer-text').textContent();

  await configure(page, { Seed: 2 });
  await button(page, 'Regenerate').dblclick();
  await expect(prompt).toContainText('2 / 2');
  await expect((await finished(page)).getByTestId('answer-text')).not.toHaveText(original!);
  await button(page, 'Edit').click();
  await page.getByRole('textbox', { name: 'Edited text' }).fill('Translate');
  await page.keyboard.press('Enter');
  await expect(prompt).toContainText(/main\.py.*Translate.*3 \/ 3/);
  await finished(page);
  await button(page, 'Previous version').click();
  await expect(prompt).toContainText('2 / 3');
  await button(page, 'Previous version').click();
  await expect(lastAnswer(page).getByTestId('answer-text')).toHaveText(original!);

  await page.getByRole('searchbox').fill('translate');
  await chatList(page).locator('mark').click();
  await expect(prompt).toContainText('3 / 3');
  await screenshots(page, 'other-version');
  await page.getByRole('searchbox').clear();
  await button(page, 'Go back').click();
  await expect(prompt).toContainText('1 / 3');

  await messageBox(page).fill('More');
  await expect(page.getByTestId('estimate')).toContainText(/\d+ tokens, \d+ new/);
  await expectAccessible(page);
  await chooseEffort(page, 'High effort');
  await expect(page.getByRole('alertdialog')).toContainText(/must read the chat again.*\d+ tokens/);
  await screenshots(page, 'warning');
  await button(page, 'Cancel').click();
  await expect(page.getByRole('combobox', { name: 'Reasoning effort' })).toHaveText('No reasoning');
  await configure(page, { 'System prompt': 'Be brief.' });
  await page.getByRole('alertdialog').getByRole('button', { name: 'Cancel' }).click();
  await expect(page.getByLabel('System prompt')).toHaveValue('Be brief.');
  await button(page, 'Save').click();
  await button(page, 'Change').click();
  await expect(page.getByTestId('estimate')).toContainText(/^\d+ tokens · /);
  await button(page, 'Chat settings').click();
  await expect(page.getByLabel('System prompt')).toHaveValue('Be brief.');
  await expectAccessible(page);
  await screenshots(page, 'settings');
});

test('waits for a drive, queues, answers now, and goes on with the window closed', async ({
  app,
}) => {
  const [drive] = await installTalkativeModel(app);
  renameSync(drive!, `${drive} away`);
  // Slow drives make the first prompt pass long enough to see.
  const tuning = { driveCaps: [1e6, 1e6, 1e6, 1e6] };
  let page = await app.launch({ TRIBUTARY_TUNING: JSON.stringify(tuning) });
  await newChat(page, 'Low effort');
  await ask(page, 'Hello');
  await expect(lastAnswer(page).getByRole('status')).toHaveText(`Waiting for the drive ${drive}`);
  await configure(page, { 'Token limit': 8 });
  await ask(page, 'On second thoughts');
  await expectAccessible(page);
  await screenshots(page, 'waiting');
  await button(page, 'Take back').click();
  await expect(messageBox(page)).toHaveValue('On second thoughts');
  await expect(answers(page)).toHaveCount(1);
  await newChat(page, 'No reasoning', 8);
  await ask(page, 'Next in line');

  await openChat(page, 'Hello');
  renameSync(`${drive} away`, drive!);
  await lastAnswer(page)
    .getByText(/Reading the prompt · [1-9]\d*% · .+ left/)
    .waitFor();
  await button(page, 'Answer now').click();
  await expect(lastAnswer(page).getByTestId('answer-text')).not.toBeEmpty();
  await expect(lastAnswer(page)).toContainText('Thought for');

  await app.closeWindow();
  const client = await app.connect();
  await new Promise((written) => client.on('chat.text', written));
  expect((await app.desktop()).keepsAwake).toBe(true);
  await client.call('chat.stop', { conversation: 1 });
  client.close();

  await expect
    .poll(async () => (await app.desktop()).notifications.at(-1)?.title)
    .toBe('Next in line');
  await app.clickLastNotification();
  page = await app.findWindow();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Next in line');
  await expect(lastAnswer(page)).toHaveAttribute('aria-busy', 'false');
  await expect(chatList(page).getByRole('img', { name: 'Answering' })).toHaveCount(0);
});
