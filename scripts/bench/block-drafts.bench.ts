// Times a job on the GPU without a drafter, with one whose acceptance is simulated, and with its real,
// random guesses. MODEL names the slice on four drives, DRAFTER the folder of its drafter, and
// READ_RATE the caps' sum in bytes/s. The drafter is removed and installed again.
import { expect, test } from '@playwright/test';
import { nowSeconds, range, sum, sumBy } from '../../app/base/numbers';
import { LoadedModel } from '../../app/engine/loaded-model';
import { uniform } from '../../app/engine/sampling';
import { startEngine, type EngineService } from '../../app/engine/service';
import { startGpu } from '../../app/gpu/service';
import { modelName, startServices } from './installed-model';

const workload = { requests: 64, promptTokens: 32, sharedTokens: 0, outputTokens: 32 };
const limits = { device: 'gpu', memoryBytes: 40e9, expertCacheBytes: 1e9 } as const;
const DRIVE_RATIOS = [13.6, 7.1, 7.1, 5.7];
const READ_RATE = Number(process.env.READ_RATE ?? 6.5e9);
/** The published share of steps that accept at least 1 to 8 drafts, on questions. */
const QUESTIONS = [0.71, 0.48, 0.33, 0.23, 0.17, 0.12, 0.09, 0.07];
/** At this temperature a draw ignores the logits, so every draft is right until it is spoiled. */
const BLIND = 1e12;
const call = { signal: new AbortController().signal, report: () => {} };

/** The drafter runs in full, and then one draft of each block is spoiled. Returns the undoing. */
function simulateAcceptance(): () => void {
  const { draft } = LoadedModel.prototype;
  let blocks = 0;
  LoadedModel.prototype.draft = async function (...request) {
    const drafts = await draft.apply(this, request);
    for (const { tokens } of drafts) {
      const luck = uniform(0, blocks++);
      const right = QUESTIONS.filter((share) => luck < share).length;
      if (right < tokens.length) tokens[right]! ^= 1;
    }
    return drafts;
  };
  return () => (LoadedModel.prototype.draft = draft);
}

async function runJob(engine: EngineService, temperature: number, outputTokens: number) {
  const model = modelName();
  const { vocabulary } = (await engine.describe(model)).shape;
  const job = { model, workload: { ...workload, outputTokens }, limits };
  const work = await engine.openBackground(job, 'bench');
  const endOfStep: number[] = [];
  const startedAt = nowSeconds();
  const answers = await Promise.all(
    range(workload.requests).map(async (seed) => {
      const token = (index: number) => Math.floor(vocabulary * uniform(-1 - seed, index));
      const steps: number[] = [];
      const { stats } = await work.generate({
        model,
        prompt: range(workload.promptTokens).map(token),
        maxTokens: outputTokens,
        stopTokens: [],
        sampling: { temperature, topP: 1, seed },
        onToken() {
          steps.push(engine.snapshot().totals.steps);
          endOfStep[steps.at(-1)!] = nowSeconds();
        },
      });
      return { steps, stats };
    }),
  );
  const seconds = nowSeconds() - startedAt;
  const { gpu } = engine.snapshot().loaded!.counters;
  expect(gpu.failure ?? gpu.refusal).toBeUndefined();
  await work.close();

  // From the last request's first token to the first request's last.
  const from = Math.max(...answers.map(({ steps }) => steps[0]!));
  const to = Math.min(...answers.map(({ steps }) => steps.at(-1)!));
  const tokens = sumBy(answers, ({ steps }) => steps.filter((at) => at > from && at <= to).length);
  const decoding = endOfStep[to]! - endOfStep[from]!;
  return {
    'tokens/s, all decoding': tokens / decoding,
    'kept a step': tokens / workload.requests / (to - from),
    's a step': decoding / (to - from),
    drafted: sumBy(answers, ({ stats }) => stats.draftedTokens),
    accepted: sumBy(answers, ({ stats }) => stats.acceptedDrafts),
    'whole job, s': seconds,
    'expected before': work.projection.seconds,
    'expected after': (await engine.projectJob(job)).seconds,
  };
}

test('a job with and without drafts', async () => {
  const name = modelName();
  const services = startServices();
  const { context, system, models } = services;
  const gpu = startGpu(context, () => system.settings());
  const engine = startEngine(context, { ...services, gpu });
  const driveCaps = DRIVE_RATIOS.map((ratio) => (READ_RATE * ratio) / sum(DRIVE_RATIOS));
  const measure = async (label: string, temperature: number) => {
    // A short job loads the trunk, meets the shaders and leaves the drafter trusted, as at first.
    await engine.unload();
    engine.tune({ driveCaps, wholeBlocks: true });
    const undo = simulateAcceptance();
    await runJob(engine, BLIND, 12);
    if (temperature !== BLIND) undo();
    engine.tune({ driveCaps });
    console.log(label, await runJob(engine, temperature, workload.outputTokens));
    undo();
  };

  if (models.get(name).drafter) await models.handlers['models.removeDrafter']({ name }, call);
  await measure('No drafter', 1);
  const source = { kind: 'folder', folder: process.env.DRAFTER! } as const;
  await models.handlers['models.installDrafter']({ name, source }, call);
  await models.handlers['models.wait']({ name }, call);
  await measure('Simulated acceptance', BLIND);
  await measure('Real acceptance', 1);
  for (const service of [engine, gpu, services]) await service.stop();
});
