import type { GpuService } from '../../gpu/service';
import type { ModelsService } from '../../models/service';
import type { MemorySplit } from '../../protocol/engine';
import type { CostBasis } from '../cost/basis';
import type { TimedStep } from '../cost/observe';
import { planStep } from '../cost/step';
import type { Drafts } from '../drafts/drafts';
import type { Estimator, Subject } from '../estimator';
import type { LoadedModel } from '../loaded-model';
import { ONE_ROW, sequenceBytes, workBytes } from '../memory/footprint';
import { planMemory, roomForRows, type Demand } from '../memory/plan';
import type { Pressure } from '../memory/pressure';
import { ProcessSize } from '../memory/process-size';
import { sumBy } from '../../base/numbers';
import type { Run } from '../run';
import type { Totals } from '../totals';
import type { SavedStates } from '../states/saved-states';
import { Admission } from './admission';
import { DeviceSwitch } from './device';
import { demandOf, loadOf, schedule, type Entry } from './schedule';
import { Sequences } from './sequences';
import { Step, type StepSetting } from './step';
import type { Round } from './round';

export interface Dependencies {
  models: ModelsService;
  gpu: GpuService;
  estimator: Estimator;
  states: SavedStates;
  pressure: Pressure;
  totals: Totals;
  log: (line: string) => void;
}

/** Runs rounds on one loaded model: admits their requests, plans the memory and takes a step. */
export class Runner {
  readonly sequences: Sequences;
  readonly size = new ProcessSize();
  /** How the last step divided the memory. */
  split: MemorySplit | null = null;
  private readonly device: DeviceSwitch;
  private admitted: Run[] = [];
  private step: Step | null = null;

  constructor(
    readonly model: LoadedModel,
    private readonly drafts: Drafts,
    private readonly dependencies: Dependencies,
  ) {
    this.sequences = new Sequences(model, dependencies.states);
    this.device = new DeviceSwitch(model.engine, dependencies.gpu, dependencies.log);
  }

  /** What the process takes apart from this model. */
  baseBytes(): number {
    const mapped = this.model.mappedBytes() + this.drafts.sources.mappedBytes();
    return this.size.measure(mapped, this.drafts.sources.reservedBytes());
  }

  async advance(round: Round): Promise<void> {
    const { model, sequences } = this;
    const { estimator } = this.dependencies;
    await model.setThreads(estimator.threads(round.limits));
    const options = estimator.gpuOptions(model.shape, round.limits);
    if (await this.device.run(options, () => this.admitAndStep(round))) return;
    // The next round computes them again, from their saved states and tokens.
    for (const run of [...round.runs, ...round.others]) await sequences.free(run);
    await sequences.keepPrefixesOf([]);
  }

  runningCount(): number {
    return this.admitted.filter((run) => run.status !== 'ended').length;
  }

  stop(run: Run): void {
    this.step?.stop(run);
  }

  stopAll(): void {
    this.step?.stopAll();
  }

  async close(): Promise<void> {
    await Promise.all([this.drafts.sources.close(), this.model.close()]);
  }

  private async admitAndStep(round: Round): Promise<void> {
    const { model, drafts, sequences } = this;
    const { estimator, pressure, totals } = this.dependencies;
    const full = estimator.basis(this.subject(), round.limits, this.baseBytes());
    const granted = full.allowance;
    const basis = { ...full, allowance: pressure.shrink(granted) };

    const makeRoom = (bytes: number): Promise<void> => this.makeRoom(basis, bytes);
    const runs = await new Admission(sequences, round, { basis, granted, makeRoom }).admit();
    this.admitted = runs;
    if (runs.length === 0) return;

    const held = sequences.bytes([...round.runs, ...round.others]);
    const room = this.roomBeside(basis, runs, held);
    const plain = schedule(basis, runs, room);
    const plainDemand = demandOf(model.shape, plain, held);
    // Admission has set one row's memory aside for each run.
    const workLimit = Math.max(
      room + runs.length * workBytes(model.shape, ONE_ROW),
      plainDemand.work,
    );
    const entries = await drafts.extend(plain, {
      basis,
      threads: estimator.threads(round.limits),
      makeRoom: (work) => this.makeRoomForPass(basis, { ...plainDemand, work }, workLimit),
      signal: round.signal,
      secondsOf(entries) {
        const demand = demandOf(model.shape, entries, held);
        return demand.work <= workLimit
          ? planStep(basis, demand, loadOf(entries)).seconds
          : Infinity;
      },
    });
    const { weights, split } = planStep(
      basis,
      demandOf(model.shape, entries, held),
      loadOf(entries),
    );
    await model.setWeights(weights);
    this.split = split;
    await this.attempt({ model, basis, weights, totals }, entries, round);
    const { wiringRefused, wiredBytes } = model.engine.counters();
    if (wiringRefused) pressure.reportWiringRefused(wiredBytes);
  }

  /** Drives come and go while a model is loaded. */
  private subject(): Subject {
    return { info: this.dependencies.models.get(this.model.info.name), shape: this.model.shape };
  }

  /** What is left when every run has all its tokens and one row. */
  private roomBeside({ shape, allowance }: CostBasis, runs: readonly Run[], held: number): number {
    const promised = sumBy(runs, ({ tokens, computed }) => {
      const growth = sequenceBytes(shape, tokens.length) - sequenceBytes(shape, computed);
      return growth + workBytes(shape, ONE_ROW);
    });
    return roomForRows(shape, allowance, held + promised);
  }

  private makeRoom({ shape, allowance }: CostBasis, sequences: number): Promise<void> {
    // The last step's work memory may still be mapped.
    const { work } = this.model.engine.counters().memory;
    return this.model.setWeights(planMemory(shape, allowance, { sequences, work }).weights);
  }

  /** The drafter runs before its step has divided the memory. Resolves to whether it fits. */
  private async makeRoomForPass(
    { shape, allowance }: CostBasis,
    demand: Demand,
    workLimit: number,
  ): Promise<boolean> {
    if (demand.work > workLimit) return false;
    if (shape.workBytes + demand.work > (this.split?.work ?? 0))
      await this.model.setWeights(planMemory(shape, allowance, demand).weights);
    return true;
  }

  private async attempt(setting: StepSetting, all: readonly Entry[], round: Round): Promise<void> {
    const entries = all.filter(({ run }) => run.status !== 'ended');
    if (entries.length === 0 || round.signal.aborted) return;
    const step = (this.step = new Step(setting, entries));
    let timing;
    try {
      timing = await step.run();
    } catch (error) {
      if (this.device.lostSequences) throw error;
      return this.isolate(setting, entries, round, error);
    }
    await step.commit();
    this.step = null;
    this.drafts.learn(entries, timing);
    if (timing) this.calibrate(setting.basis, round, timing);
    for (const { run } of entries) await this.sequences.keepMarks(run);
  }

  private calibrate(basis: CostBasis, { limits }: Round, timing: TimedStep): void {
    const { estimator } = this.dependencies;
    const subject = this.subject();
    estimator.learn(subject, limits, basis, timing);
    const rate = basis.shape.drafter ? this.drafts.draftRate(basis.draftRate) : null;
    if (rate !== null) estimator.learnDraftRate(subject, limits, rate, timing.seconds);
  }

  /**
   * A failed step changed nothing, so it is retried in halves until only the runs that meet the
   * damage fail.
   */
  private async isolate(
    setting: StepSetting,
    entries: readonly Entry[],
    round: Round,
    error: unknown,
  ): Promise<void> {
    const [first] = entries as [Entry];
    if (entries.length > 1) {
      const half = Math.ceil(entries.length / 2);
      await this.attempt(setting, entries.slice(0, half), round);
      await this.attempt(setting, entries.slice(half), round);
    } else if (first.drafts.length > 0) {
      await this.attempt(setting, [{ ...first, drafts: [] }], round);
    } else first.run.end({ error });
  }
}
