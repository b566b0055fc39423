import { join } from 'node:path';
import { ANSWERING_TEXT, QUESTION, writePapers } from '../app/collections/testing/papers';
import { expectedVectors } from '../app/embedding/testing/embedders';
import { DEFAULT_EMBEDDER } from '../app/protocol/embedding';
import { whyNoHub } from '../app/testing/hub';
import { button, configure, finished, messageBox } from './chat-page';
import { expect, expectAccessible, installModel, runCli, screenshots, test } from './harness';

/** The starter is ten times this download. To test with it, set MODEL_DRIVE to a folder that has it. */
const SMALL_MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const { MODEL_DRIVE } = process.env;
const SLOW = { timeout: 600_000 };
const PLACE = '[1] home/policy.pdf, page 3';

test('a real model answers from page 3 of one PDF among 30 documents, and shows that page', async ({
  app,
  scratch,
}) => {
  const reason = await whyNoHub();
  test.skip(reason !== undefined, reason);
  test.setTimeout(3 * SLOW.timeout);
  const folder = writePapers(join(scratch, 'Papers'));
  await (MODEL_DRIVE ? runCli(app, 'adopt', MODEL_DRIVE) : installModel(app, SMALL_MODEL, 'small'));
  const page = await app.launch();
  const client = await app.connect();
  const figure = (name: string) => page.getByRole('group', { name, exact: true });

  await test.step('a folder is searched by words, and then by meaning', async () => {
    await app.goTo('Collections');
    await app.answerPicker(folder);
    await button(page, 'Add a folder').click();
    await expect(figure('Documents')).toContainText('30', SLOW);
    await page.getByRole('searchbox').fill('Hochwasser Selbstbeteiligung');
    await expect(page.getByText('Nothing fits that well.')).toBeVisible();
    await button(page, 'Download').click();
    await expect(figure('Passages embedded')).toContainText('33', SLOW);
    await expect(page.locator('.found-passage').first()).toContainText(ANSWERING_TEXT);
    await expectAccessible(page);
    await screenshots(page, 'collection');
  });

  await test.step('the embedding model gives the vectors that transformers does', async () => {
    const { url } = await client.call('api.configure', { enabled: true, port: 0 });
    const body = JSON.stringify({ input: expectedVectors.texts });
    const { data } = await (await fetch(`${url}/embeddings`, { method: 'POST', body })).json();
    expect(data.map(({ embedding }: { embedding: number[] }) => embedding.slice(0, 16))).toEqual(
      expectedVectors.vectors[DEFAULT_EMBEDDER.repository]!.map((vector) =>
        vector.map((value) => expect.closeTo(value, 4)),
      ),
    );
  });

  await test.step('a chat says when nothing fits, and otherwise answers with its source', async () => {
    await button(page, 'Ask').click();
    await expect(button(page, 'Collection: Papers')).toBeVisible();
    await configure(page, { Temperature: 0, 'Token limit': 32 });
    await messageBox(page).fill('Who painted the Mona Lisa?');
    await messageBox(page).press('Enter');
    await expect(page.getByText('Nothing in your documents fits')).toBeVisible(SLOW);
    await expect(button(page, 'Send')).toBeDisabled();

    await messageBox(page).fill(QUESTION);
    const found = page.getByRole('list', { name: 'Passages found' }).getByRole('listitem');
    await expect(found.first()).toContainText(PLACE, SLOW);
    await expect(page.getByTestId('estimate')).toContainText('answer starts in about');
    await screenshots(page, 'passages');
    await button(page, 'Drop passage 1').click();
    await expect(found.filter({ hasText: ANSWERING_TEXT })).toHaveCount(0);
    await button(page, 'Restore dropped').click();
    await button(page, 'Send').click();
    const answer = await finished(page, SLOW.timeout);
    await expect(answer.getByTestId('answer-text')).toContainText('25,000');
    await screenshots(page, 'answer');
    await answer
      .getByRole('list', { name: 'Sources' })
      .getByRole('button', { name: PLACE })
      .click();
    await expect(page.getByRole('dialog')).toContainText(ANSWERING_TEXT);
    await button(page, 'Open file').click();
    await expect
      .poll(async () => (await app.desktop()).opened)
      .toEqual([join(folder, 'home/policy.pdf')]);
  });

  await test.step('so does the command line', async () => {
    const [{ name }] = await client.call('models.list', {});
    const flags = [
      '--model',
      name,
      '--collection',
      'Papers',
      '--temperature',
      '0',
      '--max-tokens',
      '32',
    ];
    const { stdout } = await runCli(app, 'generate', ...flags, '--chat', QUESTION);
    const [answer, sources] = stdout.split(/^Sources.*:\n/m);
    expect(answer).toContain('25,000');
    expect(sources!.split('\n')[0]).toBe(PLACE);
  });
});
