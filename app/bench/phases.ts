import { sumBy, nowSeconds } from '../base/numbers';
import type { EngineService } from '../engine/service';
import type { GenerationRequest, Limits } from '../engine/generation';
import type { Counters } from '../addon';
import { GPU_FIGURES, type BenchPhase } from '../protocol/bench';
import type { ModelShape } from '../protocol/engine';

export interface Bench {
  engine: EngineService;
  model: string;
  shape: ModelShape;
  limits: Limits;
  signal: AbortSignal;
}

interface Reading {
  at: number;
  steps: number;
  counters: Counters;
}

/** The first loads the trunk. The second fills the cache and calibrates the cost model. */
const WARM_UPS = [
  { promptTokens: 2, maxTokens: 1 },
  { promptTokens: 24, maxTokens: 6 },
];
const STRIDE = 7919;

function read({ engine }: Bench): Reading {
  const { loaded, totals } = engine.snapshot();
  if (!loaded) throw new Error('The model was unloaded during the benchmark.');
  const { failure } = loaded.counters.gpu;
  if (failure) throw new Error(`The CPU had to take over during the benchmark. ${failure}`);
  return { at: nowSeconds(), steps: totals.steps, counters: loaded.counters };
}

/** Sampled, because a greedy random model repeats itself and would flatter the expert cache. */
async function generate(
  { engine, model, shape, limits, signal }: Bench,
  work: { promptTokens: number; maxTokens: number; onToken?: GenerationRequest['onToken'] },
): Promise<void> {
  const { promptTokens, ...rest } = work;
  const prompt = Array.from(
    { length: promptTokens },
    (_, index) => ((index + promptTokens) * STRIDE) % shape.vocabulary,
  );
  const sampling = { temperature: 1, topP: 1, seed: promptTokens };
  await engine.generate({ model, prompt, stopTokens: [], sampling, limits, signal, ...rest });
  signal.throwIfAborted();
}

function between(
  shape: ModelShape,
  [from, to]: [Reading, Reading],
  known: Pick<BenchPhase, 'kind' | 'tokens' | 'projectedSeconds'>,
): BenchPhase {
  const grown = (of: (counters: Counters) => number): number => of(to.counters) - of(from.counters);
  const steps = to.steps - from.steps;
  const perToken = shape.trunkWeights + shape.moeLayers * shape.chosenExperts * shape.expertWeights;
  const activities = Object.keys(to.counters.seconds) as (keyof BenchPhase['time'])[];
  const time = activities.map((name) => [name, grown(({ seconds }) => seconds[name])]);
  const onGpu = GPU_FIGURES.map((name) => [name, grown(({ gpu }) => gpu[name])]);
  return {
    ...known,
    seconds: to.at - from.at,
    flops: 2 * (known.tokens * perToken + steps * shape.headWeights),
    trunkBytes: steps * shape.trunkBytes,
    bytesRead: grown(({ drives }) => sumBy(drives, (drive) => drive.bytesRead)),
    usefulBytes: grown((counters) => counters.usefulBytes),
    expertHits: grown((counters) => counters.expertHits),
    expertReads: grown((counters) => counters.expertReads),
    guesses: grown((counters) => counters.guesses),
    guessesUsed: grown((counters) => counters.guessesUsed),
    time: Object.fromEntries(time) as BenchPhase['time'],
    gpu: Object.fromEntries(onGpu) as BenchPhase['gpu'],
  };
}

export async function warmUp(bench: Bench): Promise<void> {
  for (const work of WARM_UPS) await generate(bench, work);
}

/** From the first token to the last, so no prompt is in it. */
export async function timeDecoding(bench: Bench, tokens: number): Promise<BenchPhase> {
  const { engine, model, limits, shape } = bench;
  const { tokensPerSecond } = await engine.projectChat(model, 1, limits);
  const readings: Reading[] = [];
  const onToken = (): undefined => void readings.push(read(bench));
  await generate(bench, { promptTokens: 1, maxTokens: tokens + 1, onToken });
  const timed = readings.length - 1;
  return between(shape, [readings[0]!, readings.at(-1)!], {
    kind: 'decode',
    tokens: timed,
    projectedSeconds: timed / tokensPerSecond,
  });
}

export async function timePrompt(bench: Bench, tokens: number): Promise<BenchPhase> {
  const { engine, model, limits, shape } = bench;
  const { secondsToFirstToken } = await engine.projectChat(model, tokens, limits);
  const start = read(bench);
  await generate(bench, { promptTokens: tokens, maxTokens: 1 });
  return between(shape, [start, read(bench)], {
    kind: 'prompt',
    tokens,
    projectedSeconds: secondsToFirstToken,
  });
}
