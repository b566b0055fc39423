import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sum } from '../../base/numbers';
import { CARD, withoutGgml } from '../../gpu/testing/stand-in';
import { scratchFolder, tinyCheckpoint, tinyDrafter } from '../../testing/folders';
import { runCli } from '../testing/cli';

async function benchTiny(flags, env = {}, extras = []) {
  const home = scratchFolder();
  await runCli(['install', tinyCheckpoint, '--name', 'secret-name', ...extras], { home });
  const report = join(home, 'report.json');
  writeFileSync(report, 'An earlier report');
  const args = ['bench', '--model', 'secret-name', '--report', report, ...flags.split(' ')];
  const result = await runCli(args, { home, env });
  return { ...result, home, readReport: () => readFileSync(report, 'utf8') };
}

test('prints figures beside limits, and writes a report with no names or paths', async () => {
  const { stdout, home, readReport } = await benchTiny('--decode 3 --prompts 200 --expert-cache 0');
  expect(stdout).toMatch(/Decoding 3 tokens.*\n.*tokens\/s, \d+% of the limit/);
  for (const secret of [home, 'secret-name']) expect(readReport()).not.toContain(secret);
  expect(readFileSync(join(home, 'report.json.bak'), 'utf8')).toBe('An earlier report');
  const [decode, prompt] = JSON.parse(readReport()).phases;
  // tiny chooses 4 of 32 experts in each of 8 layers.
  expect(decode).toMatchObject({ tokens: 3, expertReads: 3 * 4 * 8, gpu: { submissions: 0 } });
  expect(prompt.expertReads).toBeLessThanOrEqual(32 * 8);
});

test("reports a drafter's acceptance at each position", async () => {
  const flags = '--decode 1 --prompts none';
  const { stdout, readReport } = await benchTiny(flags, {}, ['--drafter', tinyDrafter]);
  expect(stdout).toMatch(/Position +1 .* 8\n +Accepted +\d+%.*\n +Published +71%/);
  const { tokensPerStep, positions } = JSON.parse(readReport()).drafts;
  expect(positions).toHaveLength(8);
  const accepted = positions.map((position) => position.accepted);
  expect(accepted).toEqual(accepted.toSorted((a, b) => b - a));
  const shares = positions.map(({ accepted }) => accepted / positions[0].checked);
  expect(tokensPerStep).toBeCloseTo(1 + sum(shares), 1);
});

test.skipIf(withoutGgml)("reports the GPU's time", async () => {
  const flags = '--decode 1 --prompts 200 --device gpu';
  const { stdout } = await benchTiny(flags, { TRIBUTARY_GPU_BACKEND: CARD });
  expect(stdout).toMatch(/GPU +uploads \d+%, computing \d+%/);
});
