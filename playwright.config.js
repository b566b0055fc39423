import { defineConfig } from '@playwright/test';
import { skipsFail } from './scripts/skips/rule.js';

// Most tests compare answers, so none may find a real GPU.
process.env.TRIBUTARY_GPU_BACKEND = 'none';

export default defineConfig({
  testDir: 'e2e',
  timeout: 300_000,
  expect: { timeout: 60_000 },
  // Each test runs a whole app, and its engine takes every core.
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  reporter: skipsFail ? [['list'], ['./scripts/skips/playwright-reporter.js']] : 'list',
});
