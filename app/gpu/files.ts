import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export interface GpuFiles {
  /** The library that compares the GPU with the CPU. */
  check: string;
  module: string;
  backend: string;
  /** The back end is not the platform's own. */
  standIn: boolean;
}

/**
 * This file and its bundle in `out/main` both sit two folders below the root. Only Electron can
 * read inside an app's archive, so the folder is packaged beside it.
 */
const GPU_FOLDER = fileURLToPath(new URL('../../build/Release/gpu', import.meta.url)).replace(
  '/app.asar/',
  '/app.asar.unpacked/',
);

/** `TRIBUTARY_GPU_BACKEND` names another of ggml's back ends to use in place of the platform's. */
export function gpuFiles(): GpuFiles {
  const usual = process.platform === 'darwin' ? 'libggml-metal.so' : 'libggml-vulkan.so';
  const other = process.env.TRIBUTARY_GPU_BACKEND;
  return {
    check: join(GPU_FOLDER, 'check-gpu.so'),
    module: join(GPU_FOLDER, 'compute.so'),
    backend: join(GPU_FOLDER, other ?? usual),
    standIn: other !== undefined,
  };
}
