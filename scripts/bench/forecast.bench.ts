// Compares a running job's forecasts with its real finish, on an installed model that answers
// questions of mixed lengths. MEMORY is its budget in bytes, and SEED shuffles and samples anew.
// The app must be closed.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from '../../app/base/numbers';
import { uniform } from '../../app/engine/sampling';
import { expect, test } from '../../e2e/harness';
import { modelName } from './installed-model';
import { startJobs } from './typed-jobs';

const REQUESTS = 200;
const SEED = Number(process.env.SEED ?? 1);
const TOPICS = 'tides bread glaciers chess bees rust maps sleep violins taxes'.split(' ');
const QUESTIONS = [
  'Give one word that goes with @.',
  'Define @ in one sentence.',
  'Name three facts about @.',
  'Write a short poem about @.',
  'Explain @ to a child.',
];

function question(index: number): string {
  const pick = (list: string[], draw: number) =>
    list[Math.floor(list.length * uniform(SEED, 2 * index + draw))]!;
  return pick(QUESTIONS, 0).replace('@', pick(TOPICS, 1));
}

test('forecasts of a job of mixed lengths', async ({ scratch }) => {
  const path = join(scratch, 'questions.csv');
  writeFileSync(path, ['question', ...range(REQUESTS).map(question)].join('\n'));
  const { client, run, stop } = await startJobs();
  const seen = new Map<number, { at: number; width: number }>();
  client.on('batch.changed', ({ forecast }) => {
    if (forecast && !seen.has(forecast.finishAt))
      seen.set(forecast.finishAt, { at: Date.now(), width: forecast.projection.width });
  });
  const startedAt = Date.now();
  const results = await run({
    model: modelName(),
    source: { kind: 'table', path, template: '{{question}}' },
    settings: { maxTokens: 512, reasoningEffort: 'none', temperature: 0.7, seed: SEED },
    limits: { memoryBytes: Number(process.env.MEMORY ?? 1e9) },
  }).finally(stop);
  const took = Date.now() - startedAt;

  const rows = [...seen].map(([finishAt, { at, width }]) => ({
    'at (%)': Math.round((100 * (at - startedAt)) / took),
    width,
    'error (%)': Math.round(100 * ((finishAt - startedAt) / took - 1)),
  }));
  console.log(`${took / 1000} s. Lengths: ${results.map((each) => each.outputTokens).join(' ')}`);
  console.table(rows);
  // The last one made before a tenth of the way is still shown then.
  const judged = rows.slice(rows.findLastIndex((row) => row['at (%)'] <= 10));
  expect(judged.length).toBeGreaterThan(3);
  expect(Math.max(...judged.map((row) => Math.abs(row['error (%)'])))).toBeLessThanOrEqual(25);
});
