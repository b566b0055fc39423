import { spawnSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../../app/testing/folders';

const root = join(import.meta.dirname, '../..');

async function reportersWith(CI, TRIBUTARY_REFERENCE) {
  vi.stubEnv('CI', CI).stubEnv('TRIBUTARY_REFERENCE', TRIBUTARY_REFERENCE).resetModules();
  onTestFinished(() => void vi.unstubAllEnvs());
  const vitest = (await import('../../vitest.config.js')).default;
  const playwright = (await import('../../playwright.config.js')).default;
  return JSON.stringify([vitest.test.reporters, playwright.reporter]).match(/\w+-reporter/g);
}

test('skips fail only in CI that has the reference files', async () => {
  expect(await reportersWith('true', 'files')).toEqual(['vitest-reporter', 'playwright-reporter']);
  expect(await reportersWith('true', '')).toBeNull();
  expect(await reportersWith('', 'files')).toBeNull();
});

test.for([
  ['vitest', 'run', 'vitest', "(context) => context.skip('no file')"],
  ['playwright', 'test', '@playwright/test', "() => test.skip(true, 'no file')"],
])("%s's reporter fails a run with skips, and names them", ([tool, command, library, skip]) => {
  const cwd = scratchFolder();
  symlinkSync(join(root, 'node_modules'), join(cwd, 'node_modules'));
  writeFileSync(
    join(cwd, 'some.test.mjs'),
    `import { test } from '${library}';
    test('runs', () => {});
    test('gives up', ${skip});
    test.skip('is off', () => {});`,
  );
  const reporter = join(import.meta.dirname, `${tool}-reporter.js`);
  const { status, stderr } = spawnSync(
    `node_modules/.bin/${tool}`,
    [command, '--reporter', reporter],
    { cwd, encoding: 'utf8' },
  );
  expect(status).toBe(1);
  expect(stderr.match(/".*" did: .*/g)).toEqual([
    '"gives up" did: no file',
    '"is off" did: no reason given',
  ]);
});
