// Times wide steps on the GPU against their reads: a long prompt, and 128 sequences with one row and
// with eight. MODEL names the slice on four drives, and READ_RATE is their caps' sum in bytes/s.
import { expect, test } from '@playwright/test';
import { native, type Counters, type NativeEngine, type StepEntry } from '../../app/addon';
import { nowSeconds, range, sum, sumBy } from '../../app/base/numbers';
import { gpuFiles } from '../../app/gpu/files';
import { modelName, startServices } from './installed-model';

const PROMPT_TOKENS = 8192;
const SEQUENCES = 128;
const CONTEXT_TOKENS = 1024;
const ROUNDS = 3;
const DRIVE_RATIOS = [13.6, 7.1, 7.1, 5.7];
const STRIDE = 7919;
const READ_RATE = Number(process.env.READ_RATE ?? 5e9);

const bytesRead = ({ drives }: Counters) => sumBy(drives, (drive) => drive.bytesRead);

function entryOf(sequence: number, rows: number, seed: number, vocabulary: number): StepEntry {
  const tokens = Int32Array.from(range(rows), (row) => ((row + seed) * STRIDE) % vocabulary);
  return { sequence, tokens, logitRows: rows <= 8 ? rows : 1 };
}

/** With its commit. The reads' time counts only the bytes that it used. */
async function timeStep(engine: NativeEngine, entries: StepEntry[]) {
  const [before, start] = [engine.counters(), nowSeconds()];
  await engine.step(entries);
  await engine.commit(entries.map(({ tokens }) => tokens.length));
  const [after, seconds] = [engine.counters(), nowSeconds() - start];
  expect(after.gpu.failure ?? after.gpu.refusal).toBeUndefined();
  const reads = (after.usefulBytes - before.usefulBytes) / READ_RATE;
  return {
    seconds: seconds.toFixed(2),
    reads: reads.toFixed(2),
    ratio: (seconds / reads).toFixed(3),
    'wasted GB': ((bytesRead(after) - bytesRead(before) - reads * READ_RATE) / 1e9).toFixed(2),
    waits: after.gpu.valueWaits - before.gpu.valueWaits,
    copied: after.gpu.copiedExpertBytes - before.gpu.copiedExpertBytes,
    'GPU s': (after.gpu.computeSeconds - before.gpu.computeSeconds).toFixed(2),
    'compiling s': (after.gpu.compileSeconds - before.gpu.compileSeconds).toFixed(2),
  };
}

for (const [trunk, keptTrunkBytes] of [
  ['kept on the card', Infinity],
  ['unpacked on every step', 0],
] as const) {
  test(`with the trunk ${trunk}`, async () => {
    const services = startServices();
    const user = { onDrive: () => {}, onRevoke: async () => {} };
    const { layout } = await services.models.open(modelName(), user);
    const { vocabulary, experts } = layout.architecture;
    const engine = new (native().Engine)(layout, { threads: services.system.settings().threads });
    await engine.setBudget({
      residentTrunkBytes: Infinity,
      trunkBufferBytes: 0,
      expertCacheBytes: 1e9,
      expertBufferBytes: (experts / 2) * engine.weightSizes.expertBytes,
    });
    const room = { bufferBytes: 2 ** 30, keptTrunkBytes };
    await engine.setGpu({ ...gpuFiles(), ...room, patienceSeconds: 300, everything: true });

    // Each sequence has a context of its own, computed eight at a time before the drives are capped.
    for (let first = 0; first < SEQUENCES; first += 8) {
      const group = range(8).map((index) => first + index);
      for (const sequence of group) await engine.create(sequence);
      const seeded = (id: number) => entryOf(id, CONTEXT_TOKENS, id * 61, vocabulary);
      await timeStep(engine, group.map(seeded));
    }
    for (const [drive, ratio] of DRIVE_RATIOS.entries()) {
      engine.capDrive(drive, (READ_RATE * ratio) / sum(DRIVE_RATIOS));
    }

    const results = [];
    for (const round of range(ROUNDS)) {
      await engine.create(SEQUENCES);
      const prompt = [entryOf(SEQUENCES, PROMPT_TOKENS, round, vocabulary)];
      results.push({ step: 'the prompt', ...(await timeStep(engine, prompt)) });
      await engine.free(SEQUENCES);
    }
    for (const rows of [1, 8]) {
      for (const round of range(ROUNDS)) {
        const entries = range(SEQUENCES).map((id) =>
          entryOf(id, rows, id * 67 + round * 8, vocabulary),
        );
        results.push({ step: `${SEQUENCES} × ${rows}`, ...(await timeStep(engine, entries)) });
      }
    }
    console.table(results);
    await engine.close();
    await services.stop();
  });
}
