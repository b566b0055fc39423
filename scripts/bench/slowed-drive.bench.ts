// Halves the first of four capped drives while a model with copies decodes, and prints the useful
// bytes a second as a part of the caps' sum. The app must be closed.
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from '@playwright/test';
import { nowSeconds, sumBy } from '../../app/base/numbers';
import { startEngine } from '../../app/engine/service';
import { startGpu } from '../../app/gpu/service';
import { modelName, startServices } from './installed-model';

const CAPS = [200e6, 105e6, 105e6, 80e6];
const HALVED = [100e6, 105e6, 105e6, 80e6];
const WINDOW_MS = 10_000;

test('a drive that slows in mid-run', async () => {
  const model = modelName();
  const services = startServices();
  const engine = startEngine(services.context, { ...services, gpu: startGpu(services.context) });

  engine.tune({ driveCaps: CAPS, drafts: false });
  const decoding = engine.generate({
    model,
    prompt: [1],
    maxTokens: 1000,
    stopTokens: [],
    sampling: { temperature: 1, topP: 1, seed: 1 },
    limits: { memoryBytes: 8e9, expertCacheBytes: 1e9 },
  });
  while (engine.snapshot().totals.generatedTokens < 3) await Promise.race([sleep(100), decoding]);

  const usefulBytes = () => engine.snapshot().loaded!.counters.usefulBytes;
  for (const driveCaps of [CAPS, CAPS, HALVED, HALVED, HALVED]) {
    engine.tune({ driveCaps, drafts: false });
    const [bytes, start] = [usefulBytes(), nowSeconds()];
    await sleep(WINDOW_MS);
    const rate = (usefulBytes() - bytes) / (nowSeconds() - start);
    const sum = sumBy(driveCaps, (cap) => cap);
    console.log(
      `${(rate / 1e6).toFixed(0)} of ${sum / 1e6} MB/s: ${((100 * rate) / sum).toFixed(0)}%`,
    );
  }
  await engine.stop();
  await services.stop();
});
