// Times one token's attention after 2,048 and 20,480 others, on one thread, in one MLA layer with
// the heads of Kimi K3 and of K3.1.
import { test } from '@playwright/test';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { range } from '../../app/base/numbers';
import { median, openEngine } from '../../app/gpu/testing/accuracy';
import { installCheckpoint } from '../../app/models/testing/install';
import { writeRandomCheckpoint } from '../../app/synthetic/checkpoint';
import { kimiConfig, type KimiSizes } from '../../app/synthetic/config';

const LENGTHS = [2048, 20_480];
const PROMPT_ROWS = 2048;
const ROUNDS = 101;
const VOCABULARY = 32_768;
const NARROW = { hidden_size: 64, q_lora_rank: 32, intermediate_size: 32, vocab_size: VOCABULARY };

async function randomEngine(root: string, sizes: KimiSizes) {
  const folder = mkdtempSync(join(root, 'model-'));
  const checkpoint = join(folder, 'checkpoint');
  await writeRandomCheckpoint(
    checkpoint,
    kimiConfig({ ...NARROW, num_hidden_layers: 1, ...sizes }),
  );
  const { layout } = await installCheckpoint(checkpoint, { drives: 1, root: folder });
  return openEngine(layout, { device: 'cpu', threads: 1 });
}

const tokensFrom = (first: number, count: number) =>
  Int32Array.from(range(count), (row) => ((first + row) * 7919) % VOCABULARY);

/** The cache does not depend on the heads, so a model with one fills it in a moment. */
async function saveStates(root: string, indexer: KimiSizes['indexer']) {
  const engine = await randomEngine(root, { num_attention_heads: 1, indexer });
  await engine.create(0);
  for (let length = 0; length < LENGTHS.at(-1)!;) {
    await engine.step([{ sequence: 0, tokens: tokensFrom(length, PROMPT_ROWS), logitRows: 0 }]);
    await engine.commit([PROMPT_ROWS]);
    length += PROMPT_ROWS;
    if (LENGTHS.includes(length)) await engine.save(0, join(root, `${length}`));
  }
  await engine.close();
}

async function timeAttention(root: string, name: string, sizes: KimiSizes) {
  const engine = await randomEngine(root, sizes);
  for (const length of LENGTHS) {
    await engine.load(length, join(root, `${length}`));
    const times = [];
    for (const round of range(ROUNDS)) {
      const before = engine.counters().seconds.attention;
      await engine.step([{ sequence: length, tokens: tokensFrom(round, 1), logitRows: 0 }]);
      await engine.commit([0]);
      times.push(1000 * (engine.counters().seconds.attention - before));
    }
    const [least, usual] = [Math.min(...times), median(times)].map((time) => time.toFixed(2));
    console.log(`${name}, ${length} tokens: ${least} ms at the least, ${usual} ms at the median`);
  }
  await engine.close();
}

test('attention for one token', async () => {
  const root = mkdtempSync(join(tmpdir(), 'tributary-bench-'));
  try {
    await saveStates(root, { index_topk: 1, index_num_heads: 1 });
    await timeAttention(root, 'K3.1', { indexer: {} });
    await timeAttention(root, "K3.1's indexer alone", { indexer: { index_topk: 1 } });
    await saveStates(root, undefined);
    await timeAttention(root, 'K3', {});
  } finally {
    rmSync(root, { recursive: true });
  }
});
