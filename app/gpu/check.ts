import { execFile, type ExecFileException } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import { ADDON_FILE } from '../addon';
import type { GpuStatus } from '../protocol/gpu';
import type { GpuFiles } from './files';
import { judgeReport } from './report';

/**
 * The error allowed: several times that of rounding to 16 bits, and far below that of a wrong
 * kernel. ggml's CPU back end, the tests' stand-in for a GPU, rounds to 8 bits and needs more.
 */
const TOLERANCE = 1e-2;
const STAND_IN_TOLERANCE = 4e-2;
/** Most of it goes to compiling shaders, so that no real step has to. */
const PATIENCE_SECONDS = 420;
/** A stand-in computes on one core, and is timed on a model that narrow. */
const STAND_IN_MEMORY_BYTES = 110e6;
const NO_DEVICE_EXIT_CODE = 2;
const SCRIPT = `const [, addon, library, ...options] = process.argv;
  process.exitCode = require(addon).checkGpu(library, options);`;

export interface CheckOptions {
  /** What it may use to time both devices. Without this it only compares them. */
  timing?: { threads: number; memoryBytes: number };
  patienceSeconds?: number;
  signal?: AbortSignal;
}

/**
 * Compares whole steps with the CPU's in another process, which may crash or hang. It is this same
 * executable, since drivers keep compiled shaders by program.
 */
export async function checkGpu(
  files: GpuFiles,
  { timing, patienceSeconds = PATIENCE_SECONDS, signal }: CheckOptions = {},
): Promise<GpuStatus> {
  if (!existsSync(files.check)) {
    return { state: 'absent', reason: 'This copy of Tributary was built without ggml.' };
  }
  if (!existsSync(files.backend)) {
    return { state: 'absent', reason: `ggml has no ${basename(files.backend)} here.` };
  }
  const most = files.standIn ? STAND_IN_MEMORY_BYTES : Infinity;
  const means = timing ? [timing.threads, Math.floor(Math.min(timing.memoryBytes, most))] : [];
  const options = [ADDON_FILE, files.check, files.module, files.backend, ...means.map(String)];
  try {
    const { stdout } = await promisify(execFile)(process.execPath, ['-e', SCRIPT, ...options], {
      env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
      timeout: patienceSeconds * 1000,
      killSignal: 'SIGKILL',
      signal,
    });
    return judgeReport(stdout, files.standIn ? STAND_IN_TOLERANCE : TOLERANCE, timing?.threads);
  } catch (error) {
    signal?.throwIfAborted();
    return explain(error as ExecFileException, patienceSeconds);
  }
}

function explain(error: ExecFileException, patienceSeconds: number): GpuStatus {
  const said = error.stderr?.trim().split('\n').at(-1) || error.message;
  if (error.code === NO_DEVICE_EXIT_CODE) return { state: 'absent', reason: said };
  if (error.killed) {
    return { state: 'failed', reason: `The GPU's test did not end in ${patienceSeconds} seconds.` };
  }
  const reason = error.signal ? `The GPU's test crashed (${error.signal}).` : said;
  return { state: 'failed', reason };
}
