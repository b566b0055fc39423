import { isDeepStrictEqual } from 'node:util';
import type { GpuService } from '../../gpu/service';
import type { GpuOptions, NativeEngine } from '../../addon';

/** Keeps one engine on the device that each round asks for, and reports a GPU that fails. */
export class DeviceSwitch {
  private options: GpuOptions | null = null;

  constructor(
    private readonly engine: NativeEngine,
    private readonly gpu: GpuService,
  ) {}

  /** Null is the CPU, for which the GPU's buffers are given back. */
  async use(options: GpuOptions | null): Promise<void> {
    if (isDeepStrictEqual(options, this.options)) return;
    this.options = options;
    await this.watch(() => this.engine.setGpu(options));
  }

  /** By the time that `work` ends, the engine has already gone on with the CPU if it had to. */
  async watch<Result>(work: () => Promise<Result>): Promise<Result> {
    if (!this.options) return work();
    try {
      return await this.gpu.watch(work);
    } finally {
      const { failure } = this.engine.counters().gpu;
      if (failure) {
        this.options = null;
        this.gpu.fail(failure);
      }
    }
  }
}
