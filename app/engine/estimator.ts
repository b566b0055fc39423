import { roomOn, type GpuRoom } from '../gpu/room';
import type { GpuService } from '../gpu/service';
import type { SystemService } from '../system/service';
import type { DriveSpeed, ModelShape } from '../protocol/engine';
import type { Device } from '../protocol/gpu';
import type { ModelInfo } from '../protocol/models';
import { assumedMachine, PUBLISHED_DRAFT_RATE, testedMachine, type CostBasis } from './cost/basis';
import type { Calibration, Calibrations } from './cost/calibrations';
import { observeStep, type TimedStep } from './cost/observe';
import { defaultRouting } from './cost/routing';
import type { Limits } from './generation';
import type { GpuOptions } from '../addon';
import type { Tuning } from './tuning';

/** Figures are averaged by their logarithms, so none may be 0. */
const LEAST_DRAFT_RATE = 0.01;

/** An installed model, as the cost model sees it. */
export interface Subject {
  info: ModelInfo;
  shape: ModelShape;
}

/** Gathers the settings and what has been measured here into a basis for the cost model. */
export class Estimator {
  constructor(
    private readonly system: SystemService,
    private readonly gpu: GpuService,
    private readonly calibrations: Calibrations,
    private readonly tuning: () => Tuning,
  ) {}

  threads(limits: Limits): number {
    return limits.threads ?? this.system.settings().threads;
  }

  /** Null if the work will run on the CPU alone. */
  gpuOptions(shape: ModelShape, limits: Limits): GpuOptions | null {
    const room = this.gpuRoom(shape, limits);
    return room && this.gpu.options(room);
  }

  /** `base` is what the process takes apart from the model. */
  basis(subject: Subject, limits: Limits, base: number): CostBasis {
    const own = this.calibrationOf(subject, limits);
    const general = this.basisOf(subject.shape, this.driveSpeeds(subject.info, own), limits, base);
    return {
      ...general,
      machine: own.correct(general.machine),
      routing: own.correct(general.routing),
      draftRate:
        this.tuning().drafts === false ? 0 : (own.valueOf('draftRate') ?? general.draftRate),
      calibrated: own.measured || general.calibrated,
    };
  }

  basisBeforeInstall(shape: ModelShape, drives: DriveSpeed[], base: number): CostBasis {
    return this.basisOf(shape, drives, {}, base);
  }

  learn(subject: Subject, limits: Limits, basis: CostBasis, step: TimedStep): void {
    const { driveCaps = [], cachedReads } = this.tuning();
    const driveIds = subject.info.drives.map(({ id }, index) =>
      driveCaps[index] || cachedReads ? null : id,
    );
    const calibration = this.calibrationOf(subject, limits);
    calibration.learn(
      observeStep(basis, step, driveIds),
      { ...basis.machine, ...basis.routing },
      this.gpu.ready()?.measured !== undefined,
    );
  }

  /** `seconds` is how long the step took in which the drafter was judged. */
  learnDraftRate(subject: Subject, limits: Limits, rate: number, seconds: number): void {
    const value = Math.max(LEAST_DRAFT_RATE, rate);
    this.calibrationOf(subject, limits).learn(
      [{ figure: 'draftRate', value, weight: seconds }],
      {},
    );
  }

  /** From the GPU's test and from the largest model that has run here, but not from this one. */
  private basisOf(
    shape: ModelShape,
    drives: DriveSpeed[],
    limits: Limits,
    base: number,
  ): CostBasis {
    const threads = this.threads(limits);
    const room = this.gpuRoom(shape, limits);
    const measured = this.gpu.ready()?.measured;
    const first = measured ? testedMachine(measured, threads, room) : assumedMachine(threads);
    const learnt = this.calibrations.ofMachine(threads, this.device(limits));
    return {
      shape,
      machine: learnt?.correct(first) ?? first,
      routing: defaultRouting,
      draftRate: PUBLISHED_DRAFT_RATE,
      drives,
      allowance: {
        budget: Math.min(this.budget(limits), room?.budgetLimit ?? Infinity),
        base: base + (room?.bufferBytes ?? 0),
        expertCacheLimit: limits.expertCacheBytes ?? Infinity,
        ...(room && { gpu: room }),
      },
      calibrated: measured !== undefined || learnt !== undefined,
    };
  }

  private gpuRoom(shape: ModelShape, limits: Limits): GpuRoom | null {
    const gpu = this.device(limits) === 'gpu' && this.gpu.ready();
    return gpu ? roomOn(gpu, shape, this.budget(limits), this.tuning().keepTrunk) : null;
  }

  private device(limits: Limits): Device {
    return this.gpu.ready() ? (limits.device ?? this.system.settings().device) : 'cpu';
  }

  private budget(limits: Limits): number {
    return limits.memoryBytes ?? this.system.settings().memoryBytes;
  }

  private calibrationOf({ info, shape }: Subject, limits: Limits): Calibration {
    const setup = { revision: info.revision, threads: this.threads(limits) };
    return this.calibrations.of({ ...setup, device: this.device(limits) }, shape.trunkBytes);
  }

  private driveSpeeds(info: ModelInfo, calibration: Calibration): DriveSpeed[] {
    const { driveCaps = [] } = this.tuning();
    const speeds = info.drives.map(({ id, folder, share, bytesPerSecond }, index) => ({
      folder,
      share,
      bytesPerSecond: driveCaps[index] || (calibration.valueOf(`drive ${id}`) ?? bytesPerSecond),
    }));
    return info.available ? speeds.filter((_, index) => info.drives[index]!.present) : speeds;
  }
}
