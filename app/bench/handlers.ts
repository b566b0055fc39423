import { cpus, release, totalmem, type as systemName } from 'node:os';
import { native } from '../addon';
import type { EngineService } from '../engine/service';
import { tuningFromEnvironment, type Tuning } from '../engine/tuning';
import type { ModelsService } from '../models/service';
import type {
  benchCalls,
  BenchPhase,
  BenchReport,
  BenchRequest,
  DraftAcceptance,
} from '../protocol/bench';
import type { CallContext, Handlers } from '../protocol/contract';
import type { SystemService } from '../system/service';
import type { TextService } from '../text/service';
import { measureAcceptance } from './acceptance';
import { measureDrives } from './drive-rates';
import { timeDecoding, timePrompt, warmUp, type Bench } from './phases';

interface Dependencies {
  system: SystemService;
  models: ModelsService;
  text: TextService;
  engine: EngineService;
}

function checkCanRun({ models, engine }: Dependencies, { model, driveCaps }: BenchRequest): void {
  const drives = models.get(model).drives.length;
  if (driveCaps && driveCaps.length !== drives) {
    throw new Error(
      `Give one cap for each drive: ${model} has ${drives}, not ${driveCaps.length}.`,
    );
  }
  const { running, waiting } = engine.snapshot();
  if (running + waiting > 0) {
    throw new Error('The engine is busy, which would spoil the timings. Pause its work first.');
  }
}

function tuningOf({ driveCaps, guessExperts, cachedReads }: BenchRequest): Tuning {
  return { ...tuningFromEnvironment(), driveCaps, guessExperts, cachedReads };
}

async function timePhases(
  bench: Bench,
  request: BenchRequest,
  report: (doing: string) => void,
): Promise<BenchPhase[]> {
  report(`Decoding ${request.decodeTokens} tokens`);
  const phases = [await timeDecoding(bench, request.decodeTokens)];
  for (const tokens of request.promptTokens) {
    report(`Reading a prompt of ${tokens} tokens`);
    phases.push(await timePrompt(bench, tokens));
  }
  return phases;
}

async function runBench(
  { system, models, text, engine }: Dependencies,
  request: BenchRequest,
  { signal, report }: CallContext<string>,
): Promise<BenchReport> {
  const { model, ...settings } = request;
  const threads = request.limits.threads ?? system.settings().threads;
  const limits = await native().measureMachine(threads);
  const { shape, info } = await engine.describe(model, request.limits);
  const bench = { engine, model, shape, limits: request.limits, signal };
  report('Loading the model');
  await warmUp(bench);

  const driveRates = async (): Promise<number[]> =>
    request.driveCaps ?? measureDrives(models, model);
  const before = await driveRates();
  const phases = await timePhases(bench, request, report);
  const after = await driveRates();
  let drafts: DraftAcceptance | undefined;
  if (shape.drafter) {
    report("Checking the drafter's guesses");
    engine.tune({ ...tuningOf(request), wholeBlocks: true });
    drafts = await measureAcceptance(bench, info.hasTokenizer ? await text.forModel(model) : null);
  }
  return {
    machine: {
      processor: cpus()[0]?.model ?? 'unknown',
      system: `${systemName()} ${release()}`,
      instructionSet: native().instructionSet,
      memoryBytes: totalmem(),
      threads,
      ...limits,
      driveBytesPerSecond: before.map((rate, drive) => (rate + after[drive]!) / 2),
    },
    model: {
      type: info.modelType,
      layers: shape.layers,
      experts: shape.experts,
      copies: info.copies,
    },
    settings,
    phases,
    drafts,
    peakResidentBytes: process.resourceUsage().maxRSS * 1024,
  };
}

export function benchHandlers(dependencies: Dependencies): Handlers<typeof benchCalls> {
  const { engine } = dependencies;
  return {
    async 'bench.run'(request, call) {
      checkCanRun(dependencies, request);
      engine.tune({ ...tuningOf(request), drafts: false });
      try {
        await engine.unload();
        return await runBench(dependencies, request, call);
      } finally {
        engine.tune(tuningFromEnvironment());
        await engine.unload();
      }
    },
  };
}
