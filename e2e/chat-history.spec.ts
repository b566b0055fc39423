import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeHistory } from '../app/chat/testing/history';
import { tracesOf } from '../app/testing/traces';
import { answers, button, chatList, lastAnswer, messageBox, openChat } from './chat-page';
import { expect, expectAccessible, screenshots, test } from './harness';

const RICH = `## Quadratics

The roots of $ax^2 + bx + c = 0$ cost neither $5 nor $10:

\\[ x = \\frac{-b \\pm \\sqrt{b^2 - 4ac}}{2a} \\]

\`\`\`python
def roots(a: float, b: float, c: float):  # real or not
    d = (b**2 - 4 * a * c) ** 0.5
    return {"low": (-b - d) / (2 * a), "high": (-b + d) / (2 * a)}
\`\`\`

| Discriminant | Roots |
| --- | --- |
| positive | **two** |
| zero | one, see \`roots\` |

- [x] Read [the proof](https://example.invalid/proof)`;

const HOSTILE = [
  '<script>document.title = "owned"</script>',
  '<img src="https://example.invalid/a.png" onerror="document.title = \'owned\'">',
  '![pixel](https://example.invalid/b.png)',
  '[script](javascript:document.title="owned") [file](file:///etc/hosts)',
  '$\\href{javascript:document.title="owned"}{maths}$ $\\def\\a{\\a\\a}\\a$',
  '<style>body { display: none }</style>',
].join('\n\n');

const filler = (count: number) =>
  Array.from({ length: count }, (_, index) => ({
    prompt: `Question ${index}`,
    answer: `Reply ${index}\n\n`.repeat(8),
  }));

// No model is installed here: chats must stay readable without one.
test('shows rich Markdown, and keeps hostile Markdown as text', async ({ app }) => {
  writeHistory(app.home, [
    { title: 'Hostile', turns: [{ prompt: '<b>bold</b>', answer: HOSTILE }] },
    { title: 'Nested', turns: [{ prompt: 'Nest', answer: `${'>'.repeat(5000)} bottom` }] },
    {
      title: 'Rich',
      turns: [{ prompt: 'Solve a quadratic', reasoning: 'Recall the formula.', answer: RICH }],
    },
  ]);
  const page = await app.launch();
  await app.goTo('Chat');
  await openChat(page, 'Rich');
  const answer = lastAnswer(page);
  await expect(answer.locator('.katex')).toHaveCount(2);
  // Fails if KaTeX's stylesheet is of another version than the one that rehype-katex renders with.
  const exponent = answer.locator('.katex-html').first().getByText('2', { exact: true });
  await expect(exponent).toHaveCSS('font-size', /^11\./);
  await expect(answer).toContainText('neither $5 nor $10');
  await expect(answer.getByRole('cell', { name: 'two' })).toBeVisible();
  await expect(answer.locator('.hljs-keyword').first()).toHaveText('def');
  await expect(page.getByTestId('estimate')).toContainText('tiny is not installed');

  await expect(answer.getByTestId('reasoning-text')).toBeHidden();
  await answer.getByText('Thought for 3.2s').click();
  await expect(answer.getByTestId('reasoning-text')).toBeVisible();
  await expectAccessible(page);
  await screenshots(page, 'markdown');

  await button(page, 'Copy code').click();
  await expect
    .poll(() => app.evaluateInMain(({ clipboard }) => clipboard.readText()))
    .toBe(/```python\n(.*)\n```/s.exec(RICH)![1]);
  await answer.getByRole('link', { name: 'the proof' }).click();
  await expect
    .poll(async () => (await app.desktop()).links)
    .toEqual(['https://example.invalid/proof']);

  const requests: string[] = [];
  page.on('request', (request) => requests.push(request.url()));
  await openChat(page, 'Hostile');
  await expect(answer).toContainText('<script>document.title = "owned"</script>');
  await expect(page.getByText('<b>bold</b>')).toBeVisible();
  await expect(answer.locator('script, img, style, iframe')).toHaveCount(0);
  await expect(answer.getByRole('link')).toHaveText(['[Image: pixel]']);
  expect(await page.title()).not.toBe('owned');
  expect(requests.filter((url) => url.includes('example.invalid'))).toEqual([]);

  await openChat(page, 'Nested');
  await expect(answer).toContainText('bottom');
});

test('searches, renames, exports, deletes and keeps drafts', async ({ app, scratch }) => {
  const needle = { prompt: 'Where is the lighthouse?', answer: 'On the cape.' };
  writeHistory(app.home, [
    { title: 'Long', turns: [...filler(20), needle, ...filler(30)] },
    { title: 'Short', turns: filler(1) },
  ]);
  const page = await app.launch();
  const choose = async (title: string, item: string) => {
    await chatList(page)
      .getByRole('button', { name: title, exact: true })
      .click({ button: 'right' });
    await page.getByRole('menuitem', { name: item }).click();
  };

  await app.chooseMenuItem('Find');
  await expect(page.getByRole('searchbox')).toBeFocused();
  await page.keyboard.type('lighth');
  await expect(chatList(page).locator('mark')).toHaveText(['lighth']);
  await expect(chatList(page)).not.toContainText('Short');
  await expectAccessible(page);
  await page.keyboard.press('Enter');
  await expect(page.getByText('On the cape.', { exact: true })).toBeInViewport();
  await screenshots(page, 'search');
  expect(await answers(page).count()).toBeLessThan(15);
  await button(page, 'Go to the end').click();
  await expect(page.getByText('Reply 29').last()).toBeInViewport();
  await page.getByRole('searchbox').clear();

  await messageBox(page).fill('Half a thought');
  await openChat(page, 'Short');
  await expect(messageBox(page)).toHaveValue('');
  // As version 0.1 left them, with the draft of a chat that it had deleted.
  const drafts = JSON.stringify({ state: { 2: 'Quokka', 9: 'Wombat' }, version: 0 });
  await page.evaluate((value) => localStorage.setItem('chat-drafts', value), drafts);
  await app.evaluateInMain(({ session }) => session.defaultSession.flushStorageData());
  await expect
    .poll(() => tracesOf(join(app.home, 'shell/Local Storage'), ['Wombat']))
    .not.toEqual([]);
  await page.reload();
  await app.goTo('Chat');
  await openChat(page, 'Short');
  await expect(messageBox(page)).toHaveValue('Quokka');
  await openChat(page, 'Long');
  await expect(messageBox(page)).toHaveValue('Half a thought');
  await expect(page.getByText('Reply 29').last()).toBeInViewport();

  await choose('Long', 'Rename');
  await page.getByRole('textbox', { name: 'Chat title' }).fill('Coast');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Coast');

  for (const [format, text] of [
    ['Markdown', '# Coast\n'],
    ['JSON', '"title": "Coast"'],
  ] as const) {
    await app.answerPicker(join(scratch, format));
    await choose('Coast', `Export as ${format}`);
    await expect(() =>
      expect(readFileSync(join(scratch, format), 'utf8')).toContain(text),
    ).toPass();
  }

  await choose('Coast', 'Delete');
  await expect(chatList(page)).not.toContainText('Coast');
  await button(page, 'Undo').click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Coast');
  await expect(chatList(page)).toContainText('Coast');

  await choose('Coast', 'Delete');
  await choose('Short', 'Delete');
  await expect(chatList(page)).toContainText('Your chats will be listed here.');
  await app.quit();
  const written = ['Coast', 'lighthouse', 'Half a thought', 'Quokka', 'Wombat'];
  expect(tracesOf(app.home, written)).toEqual([]);
});
