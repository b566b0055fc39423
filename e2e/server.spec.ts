import OpenAI from 'openai';
import { expect, expectAccessible, installModel, screenshots, test } from './harness';

test('the server is switched on in Settings, and answers with its key', async ({ app }) => {
  await installModel(app);
  const page = await app.launch();
  const client = await app.connect();
  // Any free port, so that the test never meets another program's.
  await client.call('api.configure', { port: 0 });
  await app.goTo('Settings');
  const section = page.getByRole('region', { name: 'Server' });
  const toggle = section.getByRole('switch', { name: 'OpenAI-compatible server' });
  const network = section.getByRole('switch', { name: 'Allow other computers' });
  await expect(toggle).not.toBeChecked();
  await expect(network).toBeDisabled();

  await section.getByRole('button', { name: 'Create key' }).click();
  await expect(network).toBeEnabled();
  await toggle.click();
  const baseURL = await section.getByText(/^http:/).innerText();
  const { apiKey } = await client.call('api.status');
  const openai = new OpenAI({ baseURL, apiKey: apiKey!, maxRetries: 0 });
  const model = (await openai.models.list()).data[0]!.id;
  const { usage } = await openai.completions.create({ model, prompt: 'Hi', max_tokens: 1 });
  expect(usage?.prompt_tokens).toBe(2);
  await expect(openai.withOptions({ apiKey: 'wrong' }).models.list()).rejects.toThrow(/401/);

  const requests = page.getByRole('region', { name: 'Requests' });
  await expect(requests).toContainText('2 tokens in, 0 reused · 1 out');
  const endless = { model, prompt: 'Hi', max_tokens: 1e5, temperature: 0, logit_bias: { 65: 100 } };
  const refusal = openai.completions.create({ ...endless, stream: true }).then(async (stream) => {
    for await (const chunk of stream) expect(chunk.choices[0]!.finish_reason).toBeNull();
  });
  const stopped = expect(refusal).rejects.toThrow(/stopped in the settings/);
  await requests.getByRole('button', { name: 'Stop the request from OpenAI/JS' }).click();
  await stopped;
  await expect(requests.getByText('Stopped')).toBeVisible();

  await requests.scrollIntoViewIfNeeded();
  await expectAccessible(page);
  await screenshots(page, 'server');
  await toggle.click();
  await expect(section.getByText(/^http:/)).toBeHidden();
  await expect(openai.models.list()).rejects.toThrow(/Connection error/);
});
