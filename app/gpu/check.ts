import { execFile, type ExecFileException } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';
import type { GpuStatus } from '../protocol/gpu';
import type { GpuFiles } from './files';

/**
 * The error allowed: several times that of rounding to 16 bits, and far below that of a wrong
 * kernel. ggml's CPU back end, the tests' stand-in for a GPU, rounds to 8 bits and needs more.
 */
const TOLERANCE = 5e-3;
const STAND_IN_TOLERANCE = 3e-2;
/** Metal compiles its shaders at the first use. */
const PATIENCE_SECONDS = 120;
const NO_DEVICE_EXIT_CODE = 2;

export interface CheckOptions {
  patienceSeconds?: number;
  signal?: AbortSignal;
}

/** Compares each operation with the CPU's in another process, which may crash or hang. */
export async function checkGpu(
  files: GpuFiles,
  { patienceSeconds = PATIENCE_SECONDS, signal }: CheckOptions = {},
): Promise<GpuStatus> {
  if (!existsSync(files.check)) {
    return { state: 'absent', reason: 'This copy of Tributary was built without ggml.' };
  }
  try {
    const { stdout } = await promisify(execFile)(files.check, [files.module, files.backend], {
      timeout: patienceSeconds * 1000,
      killSignal: 'SIGKILL',
      signal,
    });
    return judge(stdout, files.standIn ? STAND_IN_TOLERANCE : TOLERANCE);
  } catch (error) {
    signal?.throwIfAborted();
    return explain(error as ExecFileException, patienceSeconds);
  }
}

function judge(report: string, tolerance: number): GpuStatus {
  const [name = '', workingSet, ...cases] = report.trimEnd().split('\n');
  const wrong = cases
    .map((line) => line.split('\t'))
    .find(([, error]) => !(Number(error) <= tolerance));
  if (!wrong) return { state: 'ready', name, workingSetBytes: Number(workingSet) };
  const [operation, error] = wrong;
  const reason = `${name} gave a wrong result in its test (${operation}: relative error ${error}).`;
  return { state: 'failed', reason };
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
