// Decodes alone, then in the middle of a wide job, and then alone again.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../../e2e/harness';
import { modelName } from './installed-model';
import { memoryBytes, withApp } from './running-app';

const REQUESTS = 64;
const ROUNDS = 3;
/** Long enough for several of the job's steps on the slice. */
const JOB_TURN_MS = 25_000;

test('a chat beside a job', ({ scratch }) =>
  withApp(async (app, decode) => {
    const report = async (label: string, before = async () => {}) => {
      const rates = [];
      for (let round = 0; round < ROUNDS; round++) {
        await before();
        rates.push((await decode()).toFixed(2));
      }
      console.log(`${label}: ${rates.join(', ')} tokens/s`);
    };
    await decode();
    await report('Alone');

    const path = join(scratch, 'requests.jsonl');
    const lines = Array.from({ length: REQUESTS }, (_, seed) => {
      const body = { prompt: [seed, seed + 1], seed, temperature: 1, max_tokens: 200 };
      return JSON.stringify({ custom_id: `${seed}`, method: 'POST', url: '/v1/completions', body });
    });
    writeFileSync(path, lines.join('\n'));
    const client = await app.connect();
    const spec = { model: modelName(), source: { kind: 'openai', path }, limits: { memoryBytes } };
    const { id: job } = await client.call('batch.create', { ...spec, fresh: true });
    await report('Beside the job', async () => {
      await app.page.waitForTimeout(JOB_TURN_MS);
      expect(await client.call('batch.list')).toMatchObject([{ id: job, state: 'running' }]);
    });
    await client.call('batch.delete', { job });
    await report('Alone again');
  }));
