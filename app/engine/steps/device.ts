import { isDeepStrictEqual } from 'node:util';
import type { GpuOptions, NativeEngine } from '../../addon';
import type { GpuService } from '../../gpu/service';

/** Keeps one engine on the device that each round asks for, and reports a GPU that fails. */
export class DeviceSwitch {
  private options: GpuOptions | null = null;
  private refusal: string | undefined;

  constructor(
    private readonly engine: NativeEngine,
    private readonly gpu: GpuService,
    private readonly log: (line: string) => void,
  ) {}

  /** A GPU that failed has taken sequences with it, and `run` has yet to report that. */
  get lostSequences(): boolean {
    return this.options !== null && this.engine.counters().gpu.lostSequences > 0;
  }

  /**
   * Does the work on the GPU, or with null on the CPU. If the GPU fails, the engine goes on with the
   * CPU by itself, but sequences may be lost: the work is then cut short, and this resolves to false.
   */
  async run(options: GpuOptions | null, work: () => Promise<void>): Promise<boolean> {
    if (!isDeepStrictEqual(options, this.options)) {
      // Leaving a card brings its sequences back, which can fail too.
      if (this.options && !(await this.watch(() => this.leave()))) return false;
      this.options = this.gpu.ready() && options;
      if (this.options) await this.watch(() => this.engine.setGpu(options));
    }
    if (this.options) return this.watch(work);
    await work();
    return true;
  }

  private async leave(): Promise<void> {
    if (!this.engine.counters().gpu.failure) await this.engine.setGpu(null);
  }

  private async watch(work: () => Promise<void>): Promise<boolean> {
    try {
      await this.gpu.watch(work);
      return !this.lostSequences;
    } catch (error) {
      if (this.lostSequences) return false;
      throw error;
    } finally {
      this.report();
    }
  }

  private report(): void {
    const { failure, refusal } = this.engine.counters().gpu;
    if (refusal && refusal !== this.refusal) this.log(`A step ran on the CPU. ${refusal}`);
    this.refusal = refusal;
    if (!failure) return;
    this.options = null;
    this.gpu.fail(failure);
  }
}
