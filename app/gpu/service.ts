import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { GpuOptions } from '../addon';
import type { HostContext, Service } from '../base/context';
import type { gpuCalls, GpuStatus, ReadyGpu } from '../protocol/gpu';
import type { Settings } from '../protocol/system';
import { checkGpu } from './check';
import { gpuFiles } from './files';
import type { GpuRoom } from './room';
import { Verdicts } from './verdicts';

/** The test may run while a model is loaded. */
const TEST_BUDGET_SHARE = 1 / 4;
/** A submission takes well under a second, unless it has shaders to compile. */
const PATIENCE_SECONDS = 60;

/** Knows whether the GPU can be trusted. Changes arrive as `gpu.status` events. */
export interface GpuService extends Service<typeof gpuCalls> {
  status(): Promise<GpuStatus>;
  /** Null until `status` has resolved, and after a failure. */
  ready(): ReadyGpu | null;
  options(room: GpuRoom): GpuOptions;
  /** If the process dies during `work`, the next one starts on the CPU. */
  watch<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Leaves the GPU alone until it is tested again. */
  fail(reason: string): void;
}

/** Given the settings, its test also times both devices. */
export function startGpu(
  { home, database, emit, log }: HostContext,
  settings?: () => Settings,
): GpuService {
  const files = gpuFiles();
  const verdicts = new Verdicts(database, files);
  const marker = join(home, 'gpu-at-work');
  const unmark = (): void => rmSync(marker, { force: true });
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
  function test(): Promise<GpuStatus> {
    const now = settings?.();
    const timing = now && {
      threads: now.threads,
      memoryBytes: now.memoryBytes * TEST_BUDGET_SHARE,
    };
    return (testing ??= checkGpu(files, { timing, signal: stopping.signal })
      .then(settle)
      .finally(() => (testing = null)));
  }
  const status = async (): Promise<GpuStatus> => known ?? test();

  if (existsSync(marker)) {
    fail('The engine ended abruptly while it was using the GPU.');
    unmark();
  }

  return {
    status,
    fail,
    ready: () => (known?.state === 'ready' ? known : null),
    options: ({ bufferBytes, keptTrunkBytes }) => ({
      module: files.module,
      backend: files.backend,
      bufferBytes,
      keptTrunkBytes,
      patienceSeconds: PATIENCE_SECONDS,
    }),
    async watch(work) {
      writeFileSync(marker, '');
      // A process that chooses to exit, as at a second Ctrl-C, has nothing against the GPU.
      process.once('exit', unmark);
      try {
        return await work();
      } finally {
        process.off('exit', unmark);
        unmark();
      }
    },
    handlers: { 'gpu.status': status, 'gpu.test': test },
    stop() {
      stopping.abort();
      return Promise.resolve();
    },
  };
}
