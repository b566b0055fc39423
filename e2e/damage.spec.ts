import { cpSync, readdirSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { ask, button, chooseEffort, configure, finished } from './chat-page';
import {
  expect,
  expectAccessible,
  fromRoot,
  runCli,
  screenshots,
  test,
  tinyCheckpoint,
} from './harness';

function truncateWeights(drive: string) {
  const files = readdirSync(drive, { recursive: true, encoding: 'utf8' });
  for (const file of files.filter((name) => name.endsWith('.weights'))) {
    truncateSync(join(drive, file));
  }
}

test("an older install is rewritten, and a chat's damage and a folder's lacks are told", async ({
  app,
  scratch,
}) => {
  cpSync(fromRoot('app/testing/fixtures/store-format-1'), scratch, { recursive: true });
  const drives = [join(scratch, 'drive-1'), join(scratch, 'drive-2')];
  const page = await app.launch();
  await app.goTo('Models');

  await test.step('rewrite the experts', async () => {
    await app.answerPicker(...drives);
    await button(page, 'Adopt drives…').click();
    await expect(page.getByText('straight from the drives to the GPU')).toBeVisible();
    await screenshots(page, 'offer');
    await button(page, 'Rewrite experts').click();
    await expect(button(page, 'Rewrite experts')).toBeHidden();
    await expect(button(page, 'Verify')).toBeEnabled();
    await expect(button(page, 'Rewrite experts')).toBeHidden();
  });

  await test.step('a chat meets damage that has a copy', async () => {
    await runCli(app, 'set-copies', '2', '--model', 'model');
    truncateWeights(drives[0]!);
    await app.goTo('Chat');
    await chooseEffort(page, 'No reasoning');
    await configure(page, { 'Token limit': 2 });
    await ask(page, 'Hello');
    await finished(page);
    await app.goTo('Models');
    await expect(page.getByText('The model was sound again')).toBeVisible();
    await expect(page.getByText('Connected')).toHaveCount(2);
    await screenshots(page, 'mended');
  });

  await test.step('a chat meets damage that has none', async () => {
    drives.forEach(truncateWeights);
    await app.goTo('Chat');
    await ask(page, 'Again');
    const banner = page.getByRole('region', { name: 'Damage' });
    await expect(banner).toContainText(`damaged on ${drives.join(' and ')}. It needs repair.`);
    await screenshots(page, 'banner');
    await button(page, 'Show drives').click();
    await expect(page.getByRole('row', { name: 'drive-1' })).toContainText('Damaged');
    await expect(page.getByRole('alert')).toContainText(
      /random-k3 whatever has no good copy: \d+ chunks/,
    );
    await expect(button(page, 'Repair from folder…')).toBeVisible();
    await expect(page.getByText('may not survive a lost drive')).toBeVisible();
    await screenshots(page, 'met');
  });

  await test.step('a folder with no tokenizer or hashes', async () => {
    const folder = join(scratch, 'weights only');
    cpSync(tinyCheckpoint, folder, { recursive: true });
    rmSync(join(folder, 'tiktoken.model'));
    await app.goTo('Add model');
    await button(page, 'Choose model and drives').click();
    await app.answerPicker(folder);
    await page.getByRole('radio', { name: /folder/i }).click();
    await button(page, 'Choose folder…').click();
    await expect(page.getByText('will take token ids only')).toBeVisible();
    await expect(page.getByText('has no hashes')).toBeVisible();
    await expectAccessible(page);
    await screenshots(page, 'warnings');
  });
});
