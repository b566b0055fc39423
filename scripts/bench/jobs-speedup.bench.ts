// Times 64 requests as a job against 8 of them one by one, on an installed model whose four drives
// are capped in the reference Mac's ratios. The app must be closed.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { prepareHome } from '../../app/host/home';
import { attachOrHost } from '../../app/host/ownership';
import { createClient } from '../../app/protocol/client';
import { test } from '../../e2e/harness';
import { modelName } from './installed-model';

const REQUESTS = 64;
const TIMED_ALONE = 8;
const PROMPT_TOKENS = 32;
const OUTPUT_TOKENS = 16;
const limits = { memoryBytes: 8e9 };

async function seconds(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

test('a job against its requests one by one', async ({ scratch }) => {
  const model = modelName();
  process.env.TRIBUTARY_TUNING ??= JSON.stringify({ driveCaps: [200e6, 105e6, 105e6, 80e6] });
  const { channel, host } = await attachOrHost(prepareHome(), { resumesWork: false });
  if (!host) throw new Error('Quit the app first: the caps and the peak are of this process.');
  const client = createClient(channel);

  const { vocabulary } = await client.call('models.get', { name: model });
  let drawn = 1;
  const token = () => (drawn = (drawn * 48_271) % 2_147_483_647) % Math.floor(vocabulary / 2);
  const prompts = Array.from({ length: REQUESTS }, () =>
    Array.from({ length: PROMPT_TOKENS }, token),
  );
  const generate = (ids: number[], seed: number, maxTokens = OUTPUT_TOKENS) =>
    client.call('text.generate', {
      model,
      input: { ids },
      maxTokens,
      sampling: { seed, temperature: 1 },
      limits,
    });

  // Loading the trunk is counted against neither.
  await generate([1], 0, 1);
  const alone: string[] = [];
  const aloneSeconds = await seconds(async () => {
    for (const [seed, ids] of prompts.slice(0, TIMED_ALONE).entries()) {
      alone.push((await generate(ids, seed)).text);
    }
  });
  console.log(`${TIMED_ALONE} requests one by one: ${aloneSeconds.toFixed(1)} s`);

  const path = join(scratch, 'requests.jsonl');
  const lines = prompts.map((prompt, seed) => {
    const body = { prompt, seed, temperature: 1, max_tokens: OUTPUT_TOKENS };
    return JSON.stringify({ custom_id: `${seed}`, method: 'POST', url: '/v1/completions', body });
  });
  writeFileSync(path, lines.join('\n'));
  const spec = { model, source: { kind: 'openai', path }, limits, fresh: true } as const;
  const { projection } = (await client.call('batch.preview', spec)).forecast!;
  console.log(`Expected for the job: ${projection.seconds.toFixed(1)} s`);
  let job = '';
  const jobSeconds = await seconds(async () => {
    job = (await client.call('batch.create', spec)).id;
    const { reason } = await client.call('batch.follow', { job });
    if (reason) throw new Error(reason);
  });

  const results = await Promise.all(
    prompts.map((_, position) => client.call('batch.detail', { job, position })),
  );
  const oneByOne = (aloneSeconds * REQUESTS) / TIMED_ALONE;
  console.table({
    'one by one, scaled (s)': Math.round(oneByOne),
    'as a job (s)': Math.round(jobSeconds),
    'times sooner': (oneByOne / jobSeconds).toFixed(2),
    'expected / actual': (projection.seconds / jobSeconds).toFixed(2),
    'planned width': projection.width,
    'tokens written': results.reduce((sum, { outputTokens }) => sum + outputTokens, 0),
    'same answers as alone': alone.filter((text, index) => text === results[index]!.answer).length,
    'peak resident size (GB)': ((process.resourceUsage().maxRSS * 1024) / 1e9).toFixed(2),
  });
  await client.call('batch.delete', { job });
  await host.stop();
});
