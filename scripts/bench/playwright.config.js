// `npm run bench -- NAME` runs NAME.bench.ts. docs/performance.md lists them.
import { defineConfig } from '@playwright/test';

export default defineConfig({
  globalSetup: '../workers.js',
  testMatch: '*.bench.ts',
  timeout: 0,
  workers: 1,
  reporter: 'list',
});
