import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { startWithTiny } from '../chat/testing/chat';
import { runCli } from '../cli/testing/cli';
import { independentValidator } from '../grammar/testing/validator';
import { startTestHost } from '../host/testing/host';
import { scratchFolder } from '../testing/folders';
import { fileWith, parseLines } from './testing/inputs';
import { answers, done, summary } from './testing/jobs';

const properties = {
  town: { type: 'string', minLength: 20, maxLength: 24 },
  since: { type: 'string', format: 'date' },
  open: { type: 'boolean' },
};
const schema = { type: 'object', properties, required: Object.keys(properties) };

function specWith(settings: object) {
  const source = { kind: 'lines', path: fileWith('towns.txt', 'Bath\nEly\n') } as const;
  return { model: 'tiny', source, settings: { maxReasoningTokens: 3, ...settings } };
}

test('answers that are cut off fail, and with a higher limit and a restart end as unbroken ones', async () => {
  const first = await startWithTiny();
  const answer = { kind: 'schema', schema };
  const unbroken = await first.client.call('batch.create', specWith({ answer }));
  const { id: job } = await first.client.call('batch.create', specWith({ answer, maxTokens: 20 }));
  expect(await done(first.client, job)).toMatchObject({ succeeded: 0, failed: 2, cutOffAt: 20 });
  expect((await answers(first.client, job))[0].answer).toContain('Retry it with a higher limit');

  await first.client.call('batch.retry', { job, maxTokens: 200 });
  const written = async () =>
    (await first.client.call('batch.rows', { job, positions: [0] }))[0].outputTokens;
  await expect.poll(written, { interval: 5, timeout: 60_000 }).toBeGreaterThan(25);
  await first.stop();
  const { client } = await startTestHost({ home: first.home });
  await done(client, job);
  const results = await answers(client, job);
  expect(results).toEqual(await answers(client, unbroken.id));
  expect(results.map(({ answer }) => independentValidator(schema)(answer))).toEqual([true, true]);
  expect(await summary(client, job)).toMatchObject({ failed: 0, cutOffAt: null });
});

test('the model is told the form, unless the template names every label', async () => {
  const { client } = await startWithTiny();
  const preview = async (template: string, answer: object) => {
    const spec = specWith({ answer, reasoningEffort: 'none' });
    return client.call('batch.preview', { ...spec, source: { ...spec.source, template } });
  };
  const labels = { kind: 'labels', labels: ['old', 'new'] };
  expect(await preview('{{line}}: old or new?', labels)).toMatchObject({
    prompts: [{ text: 'Bath: old or new?' }, {}],
    maxOutputTokens: 2,
  });
  expect((await preview('Bold news: {{line}}', labels)).prompts[0].text).toContain(
    'labels:\nold\nnew',
  );
  expect((await preview('{{line}}', { kind: 'schema', schema })).prompts[0].text).toContain(
    JSON.stringify(schema),
  );
  await expect(preview('{{line}}', { kind: 'schema', schema: { not: {} } })).rejects.toThrow(
    '"not" at #',
  );
});

test('--labels and --schema fill columns, and bad labels are refused', async () => {
  const { home } = await startWithTiny();
  const input = fileWith('in.csv', 'prompt\nBath\n');
  const out = join(scratchFolder(), 'out');
  const run = (file: string, ...flags: string[]) =>
    runCli(['batch', input, '--model', 'tiny', '--out', file, ...flags], { home });

  await run(`${out}.csv`, '--labels', 'yes, "no, never"');
  const [row] = parse(readFileSync(`${out}.csv`), { bom: true, columns: true });
  expect(row).toMatchObject({
    label: expect.toBeOneOf(['yes', 'no, never']),
    reasoning: '',
    completion_tokens: '1',
  });
  expect(Number(row.probability)).toBeGreaterThanOrEqual(0.5);

  const file = fileWith('schema.json', `\uFEFF${JSON.stringify(schema)}`);
  await run(`${out}.jsonl`, '--schema', file, '--effort', 'none');
  const [{ response }] = parseLines(readFileSync(`${out}.jsonl`, 'utf8'));
  expect(independentValidator(schema)(response.body.choices[0].message.content)).toBe(true);
  expect((await run(out, '--labels', 'a,a')).lastLine).toContain('A label is given twice.');
});
