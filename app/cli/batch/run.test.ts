import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync } from '@photostructure/sqlite';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fileWith, folderWith, jsonLines, parseLines } from '../../batch/testing/inputs';
import { mixedLines } from '../../batch/testing/jobs';
import { startWithTiny } from '../../chat/testing/chat';
import { scratchFolder, tinyDrafter } from '../../testing/folders';
import { testCount } from '../../testing/thorough';
import { runCli, startCli } from '../testing/cli';

const KILLS = testCount(4, 20);

async function homeWithTiny() {
  const { home, stop } = await startWithTiny();
  await stop();
  return home;
}

const command = (input: string, out: string, ...flags: string[]) => [
  'batch',
  input,
  '--model',
  'tiny',
  '--out',
  out,
  ...flags,
];
const results = (path: string) => parseLines(readFileSync(path, 'utf8'));
const content = ({ custom_id, response: { body } }) => [custom_id, body.choices, body.usage];

/** Tokens written by all jobs, counting any that were written twice. */
function tokensWritten(home: string): number {
  const database = new DatabaseSync(join(home, 'tributary.db'), { timeout: 10_000 });
  try {
    return database.prepare('SELECT total(output_tokens) AS n FROM batch_throughput').get().n;
  } finally {
    database.close();
  }
}

test(`after kill -9 at ${KILLS} points, each request has one result, as in an unbroken run with no drafter`, async () => {
  const home = await homeWithTiny();
  const lines = mixedLines(10).map((line, index) => ({
    ...line,
    body: { ...line.body, max_tokens: 12 + testCount(10, 25) * index },
  }));
  const input = fileWith('in.jsonl', jsonLines(lines));
  const [unbroken, broken] = ['unbroken', 'broken'].map((name) => join(scratchFolder(), name));
  expect((await runCli(command(input, unbroken), { home })).code).toBe(0);
  const total = tokensWritten(home);
  expect((await runCli(['install-drafter', tinyDrafter, '--model', 'tiny'], { home })).code).toBe(
    0,
  );
  const drafting = { home, env: { TRIBUTARY_TUNING: JSON.stringify({ wholeBlocks: true }) } };

  // Most points fall after a number of tokens. Every fifth is while the job is stored or reloaded.
  const points = fc.sample(fc.noBias(fc.nat(1000)), { seed: 5, numRuns: KILLS });
  const seen = new Map<string, string>();
  for (const [round, point] of points.entries()) {
    const { child, output, finished } = startCli(
      command(input, broken, '--fresh'),
      round % 2 ? drafting : { home },
    );
    const due = total + (0.8 * total * (round + point / 1000)) / KILLS;
    const reached = () =>
      round % 5 ? tokensWritten(home) >= due : output.stderr.includes('Requests');
    while (!reached() && child.exitCode === null) await sleep(2);
    if (round % 5 === 0) await sleep(point / 20);
    child.kill('SIGKILL');
    expect((await finished).code, `round ${round} ended by itself`).toBeNull();
    const whole = existsSync(broken) ? readFileSync(broken, 'utf8').split('\n').slice(0, -1) : [];
    for (const line of whole)
      if (!seen.has(JSON.parse(line).id)) seen.set(JSON.parse(line).id, line);
  }
  expect((await runCli(command(input, broken, '--fresh'), { home })).code).toBe(0);

  expect(results(broken).map(content)).toEqual(results(unbroken).map(content));
  expect(results(broken).map((line) => line.custom_id)).toEqual(lines.map((l) => l.custom_id));
  // A response's id is random, so a request that was run again would have another line.
  expect(seen.size).toBeGreaterThan(2);
  expect(readFileSync(broken, 'utf8').split('\n')).toEqual(
    expect.arrayContaining([...seen.values()]),
  );
  expect(tokensWritten(home)).toBeLessThanOrEqual(2 * total);
}, 300_000);

test('the same command computes nothing twice, and a changed input is a new job', async () => {
  const home = await homeWithTiny();
  const input = fileWith('in.csv', 'Name;Town\nAda;Bath\nBo;Ely\nCy;Rye\nDi;Wells\n');
  const out = join(scratchFolder(), 'out.csv');
  const flags = ['--template', '{{name}} of {{town}}', '--max-tokens', '4', '--effort', 'none'];
  const run = (...more: string[]) => runCli(command(input, out, ...flags, ...more), { home });
  const rows = () => parse(readFileSync(out), { bom: true, columns: true });

  expect((await run('--trial')).lastLine).toMatch(/^3 of 4 answered/);
  expect((await run()).stderr).toContain('Continuing with 3 of 4 answered');
  const [first, tokens] = [rows(), tokensWritten(home)];
  expect(first[3]).toMatchObject({ Name: 'Di', custom_id: 'row-4', completion_tokens: '4' });
  writeFileSync(out, 'spoilt');
  expect((await run()).code).toBe(0);
  expect([rows(), tokensWritten(home)]).toEqual([first, tokens]);

  writeFileSync(input, 'Name;Town\nEd;Hull\n');
  await run();
  expect(rows()).toMatchObject([{ Name: 'Ed' }]);
  const listed = (await runCli(['jobs'], { home })).stdout;
  expect(listed).toMatch(/done\t1 of 1 .*\n.*done\t4 of 4 /);
  await runCli(['jobs', 'rename', listed.split('\t')[0], 'Towns'], { home });
  expect((await runCli(['jobs'], { home })).stdout).toMatch(/^.*Towns.*\n.*in\.csv/);
});

test('Ctrl-C pauses the job, also when the app has it', async () => {
  const { home, client } = await startWithTiny();
  const input = fileWith('in.jsonl', jsonLines(mixedLines(3)));
  await client.call('system.reportPower', { onBattery: true });
  const { child, output, finished } = startCli(command(input, `${input}.out`, '--mains-only'), {
    home,
  });
  await expect.poll(() => output.stderr, { timeout: 60_000 }).toContain('Waiting for mains');
  child.kill('SIGINT');
  expect((await finished).code).toBe(130);
  expect(await client.call('batch.list')).toMatchObject([{ state: 'paused' }]);
});

test('a dry run prints the prompts and what was skipped, and writes nothing', async () => {
  const home = await homeWithTiny();
  const folder = folderWith({ 'a.c': 'int a;', 'b.o': Uint8Array.of(0, 1) });
  const out = join(folder, 'audit.md');
  const { stdout, stderr } = await runCli(command(folder, out, '--preset', 'audit', '--dry-run'), {
    home,
  });
  expect(stdout).toMatch(/^--- a\.c\nAudit the code[^]*int a;\n$/);
  expect(stderr).toMatch(/Skipped b\.o: binary\nRequests: 1\..*\nExpected finish/);
  expect(existsSync(out)).toBe(false);
});

test('a failure exits non-zero, with its cause on the last line', async () => {
  const home = await homeWithTiny();
  const [line] = mixedLines(1);
  const good = fileWith('in.jsonl', jsonLines([line]));
  const out = join(scratchFolder(), 'out.jsonl');
  const cases: [string[], RegExp][] = [
    [command(fileWith('in.jsonl', jsonLines([line, line])), out), /line 2: custom_id "r0"/],
    [command(fileWith('in.jsonl', jsonLines([{ ...line, url: '/x' }])), out), /line 1: url/],
    [command(good, join(out, '..', 'no', 'out.jsonl')), /Cannot write .*no\/out.jsonl/],
    [command(good, scratchFolder()), /not an ordinary file/],
    [command(good, out, '--memory', '1MB'), /memory budget of 1 MB is too small/],
    [command(good, out, '--preset', 'audit'), /--preset applies only to a folder/],
  ];
  for (const [args, cause] of cases) {
    expect(await runCli(args, { home })).toMatchObject({
      code: 1,
      lastLine: expect.stringMatching(cause),
    });
  }
});
