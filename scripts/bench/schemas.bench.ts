// Runs a job for each of 200 schemas from JSONSchemaBench on random weights, where nothing but the
// grammar helps, and checks the answers with a second validator.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { independentValidator } from '../../app/grammar/testing/validator';
import { errorMessage } from '../../app/protocol/messages';
import { expect, test, tinyCheckpoint } from '../../e2e/harness';
import { startJobs } from './typed-jobs';

const MAX_TOKENS = Number(process.env.MAX_TOKENS ?? 2048);

test('200 schemas', async ({ scratch }) => {
  if (!process.env.TRIBUTARY_REFERENCE) throw new Error('Set TRIBUTARY_REFERENCE.');
  const lines = readFileSync(
    join(process.env.TRIBUTARY_REFERENCE, 'schemas/schemas.jsonl'),
    'utf8',
  );
  const { client, run, stop } = await startJobs(join(scratch, 'home'));
  const checkpoint = { kind: 'folder', folder: tinyCheckpoint } as const;
  await client.call('models.install', {
    source: checkpoint,
    name: 'tiny',
    drives: [{ folder: scratch, bytesPerSecond: 1e9 }],
  });
  await client.call('models.wait', { name: 'tiny' });

  const counts = { refused: 0, 'cut off': 0, 'failed otherwise': 0, invalid: 0, valid: 0 };
  const path = join(scratch, 'request.jsonl');
  for (const line of lines.trim().split('\n')) {
    const { name, schema } = JSON.parse(line);
    const body = { messages: [{ role: 'user', content: name }] };
    writeFileSync(
      path,
      JSON.stringify({ custom_id: name, method: 'POST', url: '/v1/chat/completions', body }),
    );
    const [outcome, note] = await run({
      model: 'tiny',
      source: { kind: 'openai', path },
      settings: {
        answer: { kind: 'schema', schema },
        reasoningEffort: 'none',
        maxTokens: MAX_TOKENS,
      },
      limits: { threads: 1 },
    }).then(
      ([result]): [keyof typeof counts, string] => {
        const { state, answer, finishReason } = result!;
        if (state === 'succeeded')
          return [independentValidator(schema)(answer) ? 'valid' : 'invalid', answer];
        return finishReason === 'length' ? ['cut off', ''] : ['failed otherwise', answer];
      },
      (error): [keyof typeof counts, string] => ['refused', errorMessage(error)],
    );
    counts[outcome]++;
    if (outcome !== 'valid') console.log(`${name}: ${outcome}. ${note}`);
  }
  console.table(counts);
  await stop();
  expect(counts).toMatchObject({ 'failed otherwise': 0, invalid: 0 });
  expect(counts.refused).toBeLessThanOrEqual(20);
  expect(counts.valid).toBeGreaterThanOrEqual(150);
});
