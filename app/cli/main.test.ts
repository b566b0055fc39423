import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { connectTo, socketPath } from '../host/socket';
import { startTestHost } from '../host/testing/host';
import { createClient } from '../protocol/client';
import { scratchFolder, tinyCheckpoint } from '../testing/folders';
import { runCli, startCli } from './testing/cli';

const GENERATE = ['generate', '--model', 'tiny', '--ids', '11,22,33', '--temperature', '0'];
const SHORT = [...GENERATE, '--max-tokens', '4', '--json'];
/** Drives this slow keep a reply going for as long as a test needs. */
const SLOW = { TRIBUTARY_TUNING: JSON.stringify({ driveCaps: [2e6] }) };
const LONG = [...GENERATE, '--max-tokens', '200', '--expert-cache', '0'];

async function homeWithTiny() {
  const home = scratchFolder();
  const { code, stderr } = await runCli(['install', tinyCheckpoint, '--name', 'tiny'], { home });
  expect(code, stderr).toBe(0);
  return home;
}

async function startLongReply(home: string) {
  const run = startCli(LONG, { home, env: SLOW });
  await vi.waitFor(() => expect(run.output.stdout).not.toBe(''), 60_000);
  return run;
}

test.each([
  [['frobnicate'], /unknown command 'frobnicate'/],
  [['instal'], /unknown command 'instal'.*Did you mean install/],
  [[...GENERATE, '--memory', 'lots'], /'lots' is invalid\. Expected a size/],
  [GENERATE, /tiny/],
])('%j fails with one line and no stack', async (args, cause) => {
  const { code, stdout, stderr } = await runCli(args, { home: scratchFolder() });
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toMatch(/^error: .*\n$/);
  expect(stderr).toMatch(cause);
});

test('a data folder that cannot be made is named', async () => {
  const home = join(scratchFolder(), 'file');
  writeFileSync(home, '');
  const { code, lastLine } = await runCli(SHORT, { home });
  expect(code).toBe(1);
  expect(lastLine).toContain(`Cannot use ${home} as the data folder`);
});

test('commands that start together after a kill -9 all finish, with the same reply', async () => {
  const home = await homeWithTiny();
  const killed = await startLongReply(home);
  killed.child.kill('SIGKILL');
  await killed.finished;
  expect(existsSync(socketPath(home))).toBe(true);

  const results = await Promise.all([1, 2, 3, 4].map(() => runCli(SHORT, { home })));
  for (const { code, stderr } of results) expect(code, stderr).toBe(0);
  const replies = results.map(({ stdout }) => JSON.parse(stdout).ids);
  expect(replies[0]).toHaveLength(4);
  expect(replies).toEqual(Array(4).fill(replies[0]));
});

test('Ctrl-C stops a command cleanly', async () => {
  const home = await homeWithTiny();
  const run = await startLongReply(home);
  run.child.kill('SIGINT');
  expect(await run.finished).toMatchObject({ code: 130, lastLine: 'Interrupted.' });
  expect(existsSync(socketPath(home))).toBe(false);
});

test('an owner whose reader leaves stops its reply, and stays for an attached command', async () => {
  const home = await homeWithTiny();
  const run = await startLongReply(home);
  const attached = createClient(await connectTo(home));
  run.child.stdout.destroy();
  await vi.waitFor(() => expect(run.output.stderr).toMatch(/Waiting for other commands/), 60_000);
  expect(await attached.call('system.activities')).toEqual([]);
  attached.close();
  const { code, stderr } = await run.finished;
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.not.stringMatching(/error|seed/) });
});

test('an owner prints its result before it waits, keeps a file in its way, and logs anywhere', async () => {
  const [home, cwd] = [await homeWithTiny(), scratchFolder()];
  writeFileSync(join(cwd, 'notes'), 'Mine');
  const run = startCli([...SHORT, '--logits', 'notes'], { home, cwd, env: SLOW });
  const connect = async () => createClient((await connectTo(home)) ?? expect.unreachable());
  const attached = await vi.waitFor(connect, { timeout: 60_000, interval: 5 });
  await vi.waitFor(() => expect(JSON.parse(run.output.stdout).ids).toHaveLength(4), 60_000);
  expect(run.child.exitCode).toBe(null);
  attached.close();

  expect(await run.finished).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/notes\.bak/),
  });
  expect(readFileSync(join(cwd, 'notes.bak'), 'utf8')).toBe('Mine');
  expect(readFileSync(join(home, 'logs/engine.log'), 'utf8')).toContain(
    `[${run.child.pid}] Stopped`,
  );
});

test('an attached command fails clearly when its owner stops', async () => {
  const home = await homeWithTiny();
  vi.stubEnv('TRIBUTARY_TUNING', SLOW.TRIBUTARY_TUNING);
  const owner = await startTestHost({ home });
  const run = await startLongReply(home).finally(vi.unstubAllEnvs);
  await owner.stop();
  const { code, lastLine } = await run.finished;
  expect(code).toBe(1);
  expect(lastLine).toMatch(/process that runs the engine stopped/);
});
