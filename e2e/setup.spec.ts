import { existsSync, renameSync } from 'node:fs';
import { filesOf, REPOSITORY, StandInHub } from '../app/download/testing/hub';
import { startProxy } from '../app/download/testing/proxy';
import { KIMI_K3_DRAFTER, STARTER_MODEL } from '../app/protocol/models';
import { ask, button, chooseEffort, configure, finished, lastAnswer } from './chat-page';
import {
  expect,
  expectAccessible,
  fromRoot,
  makeDrives,
  screenshots,
  test,
  tinyCheckpoint,
} from './harness';
import { addFolders, continueTo, heading, lookUp } from './setup-page';

let hub: StandInHub;
test.beforeEach(async () => {
  hub = await StandInHub.start(filesOf(tinyCheckpoint));
});
test.afterEach(() => hub.stop());

test('from first launch to an answer on four folders, and through a missing drive and back', async ({
  app,
}) => {
  const drives = makeDrives(app);
  hub.requiredToken = 'hf_secret';
  let page = await app.launch(hub.environment());
  const look = async (name: string) => {
    await expectAccessible(page);
    await screenshots(page, name);
  };

  await test.step('model', async () => {
    await expect(heading(page, 'Welcome to Tributary')).toBeVisible();
    await expect(page.getByRole('row', { name: 'Starter model' })).toContainText(
      /2\.7 GB.*Apache.*tokens\/s/,
    );
    await look('welcome');
    await button(page, 'Plan before you buy').click();
    await page.getByRole('combobox', { name: 'Chip' }).click();
    await page.getByRole('option', { name: 'M5 Max' }).click();
    const enter = async (label: string, value: string) => {
      await page.getByLabel(label, { exact: true }).fill(value);
      await page.keyboard.press('Enter');
    };
    await enter('Memory', '2');
    await expect(page.getByText('Kimi K3 needs more memory')).toBeVisible();
    await enter('Memory', '128');
    await button(page, 'One more').click();
    await enter('Drive 2', '7.1');
    await expect(page.getByRole('row', { name: 'Answer speed' })).toContainText(
      /0\.\d+ tokens.*0\.\d+ tokens/,
    );
    await look('planner');
    await button(page, 'Back').click();
    expect(hub.log).toEqual([]);
    await button(page, 'Choose model and drives').click();
    await lookUp(page, REPOSITORY);
    await expect(page.getByRole('alert')).toContainText(`${REPOSITORY} is gated`);
    await expect(button(page, 'Continue')).toBeDisabled();
    await page.getByLabel('Hugging Face token').fill('hf_secret');
    await button(page, 'Save token').click();
    await expect(page.getByText('10.6 MB')).toBeVisible();
    await look('model');
  });

  await test.step('drives and their speed', async () => {
    await continueTo(page, 'Choose drives');
    await expect(button(page, 'Continue')).toBeDisabled();
    await addFolders(app, drives);
    expect((await app.desktop()).pickerFolder).toMatch(/^\/(Volumes|media)$/);
    await expect(page.getByText('are on one disk')).toBeVisible();
    await look('drives');
    await continueTo(page, 'Measure their speed');
    await expect(page.getByText(/B\/s alone$/)).toHaveCount(4);
    await look('measure');
  });

  await test.step('plan', async () => {
    await continueTo(page, 'Review the plan');
    const limits = page.getByLabel('Space to use');
    await expect(limits).toHaveCount(4);
    for (const limit of await limits.all()) await limit.fill('0.001');
    await expect(page.getByRole('alert')).toContainText(/does not fit: it needs [\d.]+ MB more/);
    await expect(button(page, 'Install')).toBeDisabled();
    for (const limit of await limits.all()) await limit.clear();
    await expect(button(page, 'Install')).toBeEnabled();
    await expect(page.getByText('Does not survive a lost drive')).toBeVisible();
    await expect(page.getByRole('group', { name: 'Answer speed' })).toContainText(
      /tokens\/s.*Limited by/,
    );
    await look('plan');
    // This Hub has no drafter yet, which must not be a dead end.
    const drafter = page.getByRole('checkbox', { name: 'Also install its drafter' });
    await drafter.check();
    await expect(page.getByRole('alert')).toContainText(KIMI_K3_DRAFTER);
    await drafter.uncheck();
  });

  await test.step('first answer', async () => {
    await button(page, 'Install').click();
    await button(page, 'Start chatting').click();
    await chooseEffort(page, 'No reasoning');
    await configure(page, { 'Token limit': 6, Seed: 1 });
    await ask(page, 'Hello');
    await expect((await finished(page)).getByTestId('answer-text')).not.toBeEmpty();
  });

  await test.step('a missing drive', async () => {
    const answer = await lastAnswer(page).getByTestId('answer-text').textContent();
    await app.quit();
    renameSync(drives[2]!, `${drives[2]} unplugged`);
    page = await app.launch();
    await expect(page.getByRole('region', { name: 'Missing drive' })).toContainText(drives[2]!);
    await app.goTo('Models');
    await expect(page.getByRole('row', { name: 'Drive C' })).toContainText('Missing');
    await look('missing');
    await app.goTo('Chat');
    await page.getByRole('button', { name: 'Hello', exact: true }).click();
    await expect(lastAnswer(page).getByTestId('answer-text')).toHaveText(answer!);
    await ask(page, 'Again');
    await expect(lastAnswer(page).getByRole('status')).toContainText(drives[2]!);
    expect(existsSync(drives[2]!)).toBe(false);
  });

  await test.step('and back', async () => {
    renameSync(`${drives[2]} unplugged`, drives[2]!);
    await expect(await finished(page)).toHaveAttribute('data-status', /done|length/);
    await expect(page.getByRole('region', { name: 'Missing drive' })).toBeHidden();
  });

  await test.step('a drafter, later', async () => {
    await app.goTo('Models');
    await screenshots(page, 'drafter-offer');
    await app.answerPicker(fromRoot('app/testing/fixtures/tiny-dspark/checkpoint'));
    await button(page, 'Add from folder…').click();
    await expect(page.getByText('With its own drafter')).toBeVisible();
    await screenshots(page, 'drafter');
    await button(page, 'Remove drafter…').click();
    await button(page, 'Remove').click();
    await expect(button(page, 'Download drafter')).toBeVisible();
  });
});

test('the starter installs in one click, through a pause, a restart and a closed window', async ({
  app,
}) => {
  hub.repository = STARTER_MODEL;
  // Holds the download at the fourth shard, past its header.
  hub.fault = ({ file, end }) =>
    file?.startsWith('model-00004') && end === hub.files.get(file)!.length
      ? { stallAfter: 1 }
      : undefined;
  const env = { ...hub.environment(), HF_HUB_DOWNLOAD_TIMEOUT: '1' };
  let page = await app.launch(env);
  // Chromium takes this in place of the system's settings. Loopback is exempt unless it is named.
  const proxy = await startProxy(hub);
  await app.evaluateInMain(
    ({ session }, proxyRules) =>
      session.defaultSession.setProxy({ proxyRules, proxyBypassRules: '<-loopback>' }),
    proxy.host,
  );
  await button(page, 'Install the starter model').click();
  await expect(page.getByText(/Installing · 3\.48 MB of 10\.6 MB/)).toBeVisible();
  await expect(page.getByRole('progressbar')).toHaveAttribute('aria-valuenow', /^32\./);
  expect(await app.desktop()).toMatchObject({ keepsAwake: true });
  await screenshots(page, 'installing');
  await button(page, 'Pause').click();
  await expect(page.getByText(/Paused · 3\.48 MB/)).toBeVisible();
  await expect(page.getByText('Nothing more is installed until you resume.')).toBeVisible();
  await screenshots(page, 'paused');
  await expectAccessible(page);
  await button(page, 'Resume').click();
  await expect(button(page, 'Pause')).toBeVisible();

  await app.kill();
  proxy.stop();
  const proxied = new Set(proxy.log.map(({ target }) => target));
  expect(proxied).toEqual(new Set([hub.address(), hub.address('storage')]));
  page = await app.launch(env);
  await expect(page.getByText(/Installing · /)).toBeVisible();
  await app.closeWindow();
  hub.fault = () => undefined;
  await expect
    .poll(async () => (await app.desktop()).notifications, { timeout: 60_000 })
    .toHaveLength(1);
  page = await app.reopenWindow();
  await app.goTo('Models');
  await expect(page.getByRole('region', { name: 'granite' })).toContainText('Ready');

  await app.goTo('Add model');
  await button(page, 'Choose model and drives').click();
  await page.getByRole('radio', { name: 'Starter model' }).click();
  await page.getByRole('textbox', { name: 'Name' }).fill('GRANITE-3.1-1b-a400m-instruct');
  await expect(page.getByText('There is already a model named granite')).toBeVisible();
  await expect(button(page, 'Continue')).toBeDisabled();
});
