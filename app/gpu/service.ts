import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { GpuOptions } from '../addon';
import { clamp } from '../base/numbers';
import type { HostContext, Service } from '../base/context';
import type { gpuCalls, GpuStatus } from '../protocol/gpu';
import { checkGpu } from './check';
import { gpuFiles } from './files';
import { Verdicts } from './verdicts';

/** Larger buffers gain little: the largest holds a whole KDA projection of K3. */
const MAX_BUFFER_BYTES = 2 ** 30;
const MIN_BUFFER_BYTES = 2 ** 20;
const BUDGET_SHARE = 1 / 32;
const WORKING_SET_SHARE = 1 / 4;
/** A submission takes well under a second, unless it has shaders to compile. */
const PATIENCE_SECONDS = 60;

/** Knows whether the GPU can be trusted. Changes arrive as `gpu.status` events. */
export interface GpuService extends Service<typeof gpuCalls> {
  status(): Promise<GpuStatus>;
  /** False until `status` has resolved, and after a failure. */
  ready(): boolean;
  /** Null unless it is ready. */
  options(memoryBudget: number): GpuOptions | null;
  /** If the process dies during `work`, the next one starts on the CPU. */
  watch<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Leaves the GPU alone until it is tested again. */
  fail(reason: string): void;
}

export function startGpu({ home, database, emit, log }: HostContext): GpuService {
  const files = gpuFiles();
  const verdicts = new Verdicts(database, files);
  const marker = join(home, 'gpu-at-work');
  const stopping = new AbortController();
  let known = verdicts.read();
  let testing: Promise<GpuStatus> | null = null;

  function settle(status: GpuStatus): GpuStatus {
    known = status;
    verdicts.write(status);
    if (status.state === 'failed') log(`Going on with the CPU. ${status.reason}`);
    emit('gpu.status', status);
    return status;
  }

  const fail = (reason: string): void => void settle({ state: 'failed', reason });
  const test = (): Promise<GpuStatus> =>
    (testing ??= checkGpu(files, { signal: stopping.signal })
      .then(settle)
      .finally(() => (testing = null)));
  const status = async (): Promise<GpuStatus> => known ?? test();

  if (existsSync(marker)) {
    fail('The engine ended abruptly while it was using the GPU.');
    rmSync(marker);
  }

  return {
    status,
    fail,
    ready: () => known?.state === 'ready',
    options(memoryBudget) {
      if (known?.state !== 'ready') return null;
      const share = Math.min(
        memoryBudget * BUDGET_SHARE,
        known.workingSetBytes * WORKING_SET_SHARE,
      );
      const bufferBytes = Math.floor(clamp(share, MIN_BUFFER_BYTES, MAX_BUFFER_BYTES));
      const { module, backend } = files;
      return { module, backend, bufferBytes, patienceSeconds: PATIENCE_SECONDS };
    },
    async watch(work) {
      writeFileSync(marker, '');
      try {
        return await work();
      } finally {
        rmSync(marker, { force: true });
      }
    },
    handlers: { 'gpu.status': status, 'gpu.test': test },
    stop() {
      stopping.abort();
      return Promise.resolve();
    },
  };
}
