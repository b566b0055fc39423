import { release } from 'node:os';

/** ggml's libraries are built for macOS 14, whose kernel is Darwin 23. */
const OLDEST_DARWIN = 23;

/** The packaged command line is Electron too, run as Node, but has no main process above it. */
export function runsInApp(): boolean {
  return 'parentPort' in process;
}

/** The app's bundle states this requirement, but a command that npm installed has no bundle. */
export function requireSupportedSystem(): void {
  if (process.platform === 'darwin' && parseInt(release()) < OLDEST_DARWIN) {
    throw new Error('Tributary needs macOS 14 (Sonoma) or later.');
  }
}
