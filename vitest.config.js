import { defineConfig } from 'vitest/config';
import { BUNDLED_PACKAGES } from './scripts/bundled-packages.js';
import { skipsFail } from './scripts/skips/rule.js';

export default defineConfig({
  test: {
    include: ['{app,main,renderer,scripts}/**/*.test.{ts,tsx}'],
    globalSetup: 'scripts/workers.js',
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000 } },
    maxWorkers: 2,
    deps: { optimizer: { ssr: { enabled: true, include: BUNDLED_PACKAGES } } },
    ...(skipsFail && { reporters: ['default', './scripts/skips/vitest-reporter.js'] }),
    // Most tests compare bits, so none may find a real GPU.
    env: { TRIBUTARY_GPU_BACKEND: 'none' },
  },
});
