import type { GpuService } from '../gpu/service';
import type { SystemService } from '../system/service';
import type { DriveSpeed, ModelShape } from '../protocol/engine';
import type { Device } from '../protocol/gpu';
import type { ModelInfo } from '../protocol/models';
import { assumedMachine, type CostBasis, type MachineFigures } from './cost/basis';
import type { Calibration, Calibrations } from './cost/calibrations';
import { observeStep, type TimedStep } from './cost/observe';
import { defaultRouting } from './cost/routing';
import type { Limits } from './generation';
import type { Allowance } from './memory/plan';
import type { GpuOptions } from '../addon';
import type { Tuning } from './tuning';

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
  gpuOptions(limits: Limits): GpuOptions | null {
    const wanted = limits.device ?? this.system.settings().device;
    return wanted === 'gpu' ? this.gpu.options(this.budget(limits)) : null;
  }

  /** `base` is what the process takes apart from the model. */
  basis(subject: Subject, limits: Limits, base: number): CostBasis {
    const threads = this.threads(limits);
    const own = this.calibrationOf(subject, limits);
    const machine = this.calibrations.ofMachine(threads, this.device(limits));
    return {
      shape: subject.shape,
      machine: this.atLeastCpu(own.correct(this.machineFigures(threads, machine)), limits),
      routing: own.correct(defaultRouting),
      drives: this.driveSpeeds(subject.info, own),
      allowance: this.allowance(limits, base),
      calibrated: own.measured || machine !== undefined,
    };
  }

  basisBeforeInstall(shape: ModelShape, drives: DriveSpeed[], base: number): CostBasis {
    const threads = this.threads({});
    const machine = this.calibrations.ofMachine(threads, this.device({}));
    return {
      shape,
      machine: this.atLeastCpu(this.machineFigures(threads, machine), {}),
      routing: defaultRouting,
      drives,
      allowance: this.allowance({}, base),
      calibrated: machine !== undefined,
    };
  }

  learn(subject: Subject, limits: Limits, basis: CostBasis, step: TimedStep): void {
    const { driveCaps = [], cachedReads } = this.tuning();
    const driveIds = subject.info.drives.map(({ id }, index) =>
      driveCaps[index] || cachedReads ? null : id,
    );
    const calibration = this.calibrationOf(subject, limits);
    calibration.learn(observeStep(basis, step, driveIds), { ...basis.machine, ...basis.routing });
  }

  private device(limits: Limits): Device {
    return this.gpuOptions(limits) ? 'gpu' : 'cpu';
  }

  private budget(limits: Limits): number {
    return limits.memoryBytes ?? this.system.settings().memoryBytes;
  }

  private calibrationOf({ info, shape }: Subject, limits: Limits): Calibration {
    const setup = { revision: info.revision, threads: this.threads(limits) };
    return this.calibrations.of({ ...setup, device: this.device(limits) }, shape.trunkBytes);
  }

  private machineFigures(threads: number, calibration?: Calibration): MachineFigures {
    const assumed = assumedMachine(threads);
    return calibration?.correct(assumed) ?? assumed;
  }

  /**
   * A GPU's first steps wait for shaders, and make it look a hundred times slower than it is. Work
   * runs where it is faster, so its arithmetic can't stay below the CPU's.
   */
  private atLeastCpu(figures: MachineFigures, limits: Limits): MachineFigures {
    if (this.device(limits) === 'cpu') return figures;
    const threads = this.threads(limits);
    const cpu = this.machineFigures(threads, this.calibrations.ofMachine(threads, 'cpu'));
    return {
      ...figures,
      flopsPerSecond: Math.max(figures.flopsPerSecond, cpu.flopsPerSecond),
      attentionFlopsPerSecond: Math.max(
        figures.attentionFlopsPerSecond,
        cpu.attentionFlopsPerSecond,
      ),
    };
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

  private allowance(limits: Limits, base: number): Allowance {
    return {
      budget: this.budget(limits),
      base: base + (this.gpuOptions(limits)?.bufferBytes ?? 0),
      expertCacheLimit: limits.expertCacheBytes ?? Infinity,
    };
  }
}
