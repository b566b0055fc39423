import { existsSync } from 'node:fs';
import { onTestFinished, vi } from 'vitest';
import { gpuFiles } from '../files';

/** CI must never pass by skipping. */
export const withoutGgml = !existsSync(gpuFiles().check) && !process.env.CI;

/** ggml's CPU back end works in our memory, as Metal does. */
export const SHARED_MEMORY =
  process.platform === 'darwin' ? 'libggml-cpu-apple_m1.so' : 'libggml-cpu-haswell.so';
/** The same, posing as a card that needs uploads, and failing as `fault` says. */
export const CARD = 'faulty-backend.so';
/** The same, held to Metal's rules and rounding as Metal does. */
export const METAL = 'metal-stand-in.so';

export function useBackend(backend: string, fault = 'none 0') {
  vi.stubEnv('TRIBUTARY_GPU_BACKEND', backend);
  vi.stubEnv('TRIBUTARY_GPU_FAULT', fault);
  onTestFinished(() => void vi.unstubAllEnvs());
  return gpuFiles();
}
