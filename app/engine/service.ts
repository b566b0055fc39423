import type { GpuService } from '../gpu/service';
import type { HostContext, Service } from '../base/context';
import type { ModelsService } from '../models/service';
import type {
  ChatProjection,
  DriveSpeed,
  engineCalls,
  JobProjection,
  ModelShape,
  PromptEstimate,
  StateUsage,
} from '../protocol/engine';
import type { Device, Numerics } from '../protocol/gpu';
import type { SystemService } from '../system/service';
import type { TextService } from '../text/service';
import { BackgroundJob } from './background';
import type { CostBasis } from './cost/basis';
import { Calibrations } from './cost/calibrations';
import { startOf } from './cost/observe';
import type { Start } from './cost/phases';
import { projectChat, projectJob } from './cost/projections';
import { Estimator, type Subject } from './estimator';
import { followEvents } from './events';
import type { BackgroundWork, Generate, GenerationRequest, Job, Limits } from './generation';
import { Loader } from './loader';
import { Pressure } from './memory/pressure';
import { processBytes } from './memory/process-size';
import { checkRequest } from './request-checks';
import { Run, type Priority } from './run';
import { Scheduler } from './scheduler';
import { stateIdentity } from './states/keys';
import type { Owner } from './states/owner';
import { SavedStates } from './states/saved-states';
import { takeSnapshot, type EngineSnapshot } from './snapshot';
import { noTotals } from './totals';
import { tuningFromEnvironment, type Tuning } from './tuning';

export interface EngineService extends Service<typeof engineCalls> {
  generate: Generate;
  /** How much of a prompt a request with `saveStatesAt` would reuse, and the wait for the rest. */
  estimatePrompt(
    model: string,
    prompt: readonly number[],
    limits?: Limits,
  ): Promise<PromptEstimate>;
  /** How a request would be computed now. The first one for the GPU waits for its test. */
  numericsFor(limits: Limits): Promise<Numerics>;
  /** With the model loaded and nothing to reuse. */
  projectChat(model: string, promptTokens: number, limits?: Limits): Promise<ChatProjection>;
  projectJob(job: Job): Promise<JobProjection>;
  /** What a projection for this computer rests on, for a model that has not run here. */
  basisBeforeInstall(shape: ModelShape, drives: DriveSpeed[]): CostBasis;
  describe(model: string, limits?: Limits): Promise<Subject>;
  /** One is open at a time. `key` names the job's saved states, which outlast a pause. */
  openBackground(job: Job, key: string): Promise<BackgroundWork>;
  /** For a job that is cancelled or deleted while it is not running. */
  discardJobStates(key: string): void;
  /** Deletes what a crash left of all other jobs' states. */
  keepJobStates(keys: readonly string[]): void;
  /** Deletes the conversations' states that no other holder has. */
  releaseStates(holder: string): void;
  stateUsage(): StateUsage;
  snapshot(): EngineSnapshot;
  /** Replaces the switches. Caps and drafts change at once, the others with the next load. */
  tune(tuning: Tuning): void;
  /** Gives all memory back. Requests that are under way load the model again and go on. */
  unload(): Promise<void>;
}

interface Dependencies {
  system: SystemService;
  models: ModelsService;
  text: TextService;
  gpu: GpuService;
}

export function startEngine(
  context: HostContext,
  { system, models, text, gpu }: Dependencies,
): EngineService {
  const { log } = context;
  let switches = tuningFromEnvironment();
  const tuning = (): Tuning => switches;
  const totals = noTotals();
  const states = new SavedStates(context, () => system.settings().savedStateBytes, totals);
  const calibrations = new Calibrations(context.database);
  const estimator = new Estimator(system, gpu, calibrations, tuning);
  const pressure = new Pressure();
  const loader = new Loader({
    system,
    models,
    text,
    gpu,
    estimator,
    states,
    pressure,
    totals,
    tuning,
    log,
  });
  const idleUnloadMs = (): number => system.settings().idleUnloadMinutes * 60_000;
  const scheduler = new Scheduler({ loader, states, idleUnloadMs, log });
  const stopFollowing = followEvents(context, { system, scheduler, states, pressure });
  models.yieldTo((name) =>
    scheduler.runs.some(({ request }) => [request.model, system.settings().drafter].includes(name)),
  );

  const baseBytes = (): number => scheduler.runner?.baseBytes() ?? processBytes();

  function currentNumerics(limits: Limits = {}): Numerics {
    const settings = system.settings();
    const device: Device = gpu.ready() ? (limits.device ?? settings.device) : 'cpu';
    return { device, trunk: limits.trunk ?? settings.trunk };
  }

  async function numericsFor(limits: Limits = {}): Promise<Numerics> {
    if ((limits.device ?? system.settings().device) === 'gpu') await gpu.status();
    return currentNumerics(limits);
  }

  function loadedStart(name: string, limits?: Limits): Start | undefined {
    const model = scheduler.runner?.model;
    if (model?.is(name, currentNumerics(limits).trunk)) return startOf(model.engine.counters());
  }

  async function basisFor(model: string, limits: Limits = {}): Promise<CostBasis> {
    const { trunk } = currentNumerics(limits);
    return estimator.basis(await loader.describe(model, trunk), limits, baseBytes());
  }

  function start(request: GenerationRequest, priority: Priority, owner: Owner): Run {
    const model = models.get(request.model);
    checkRequest(request, model);
    const numerics = currentNumerics(request.limits);
    const limits = { ...request.limits, ...numerics };
    return new Run({ ...request, limits }, model, priority, owner, numerics);
  }

  const generate: Generate = async (request) => {
    await numericsFor(request.limits);
    const run = start(request, 'interactive', request.saveStatesAt ? 'conversations' : 'parked');
    await loader.checkDrives(request.model);
    scheduler.submit(run);
    return run.result;
  };

  async function project({ model, workload, limits }: Job): Promise<JobProjection> {
    return projectJob(await basisFor(model, limits), workload);
  }

  return {
    generate,
    projectChat: async (model, promptTokens, limits) =>
      projectChat(await basisFor(model, limits), { promptTokens, ...loadedStart(model, limits) }),
    projectJob: project,
    describe: (model, limits) => loader.describe(model, currentNumerics(limits).trunk),
    basisBeforeInstall: (shape, drives) => estimator.basisBeforeInstall(shape, drives, baseBytes()),
    numericsFor,
    async estimatePrompt(model, prompt, limits) {
      const basis = await basisFor(model, limits);
      const numerics = currentNumerics(limits);
      const saved = states.find(stateIdentity(models.get(model).revision, numerics), prompt);
      const reusedTokens = saved?.tokens ?? 0;
      const loaded = loadedStart(model, limits) ?? { cold: true };
      const chat = { promptTokens: prompt.length, reusedTokens, ...loaded };
      const { secondsToFirstToken, tokensPerSecond } = projectChat(basis, chat);
      return { reusedTokens, secondsToFirstToken, tokensPerSecond };
    },
    async openBackground(job, key) {
      await loader.checkDrives(job.model);
      const limits = { ...job.limits, ...(await numericsFor(job.limits)) };
      const projection = await project(job);
      if (scheduler.background) throw new Error('Another job is running.');
      const background = new BackgroundJob({ ...job, limits }, { job: key }, projection, {
        scheduler,
        states,
        start,
        project: () => project(job),
      });
      return (scheduler.background = background);
    },
    discardJobStates: (key) => states.discard({ job: key }),
    keepJobStates: (keys) => states.keepJobs(keys),
    releaseStates: (holder) => states.release(holder),
    stateUsage: () => states.usage(),
    snapshot: () => takeSnapshot(scheduler, totals),
    tune(changed) {
      switches = changed;
      scheduler.runner?.model.capDrives(changed.driveCaps);
    },
    unload: () => scheduler.unload(),
    handlers: {
      'engine.projectChat': ({ shape, drives, promptTokens }) =>
        projectChat(estimator.basisBeforeInstall(shape, drives, baseBytes()), { promptTokens }),
      'engine.stateUsage': () => states.usage(),
    },
    async stop() {
      stopFollowing();
      await scheduler.background?.pause();
      await scheduler.stop();
      calibrations.saveAll();
    },
  };
}
