import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import sarifSchema from '@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json';
import Ajv04 from 'ajv-draft-04';
import addFormats from 'ajv-formats';
import { expect, test } from 'vitest';
import { startWithTiny } from '../../chat/testing/chat';
import { writeTerseModel } from '../../chat/testing/talkative';
import { describeFindings } from '../../protocol/audit';
import { scratchFolder } from '../../testing/folders';
import { tracesOf } from '../../testing/traces';
import { openBatchStore } from '../storage/store';
import { fileWith } from '../testing/inputs';
import { done } from '../testing/jobs';
import { commit, findingsOutput } from './testing/repository';

const validate = addFormats(new Ajv04({ strict: false, unicodeRegExp: false })).compile(
  sarifSchema,
);

function readSarif(path: string) {
  const log = JSON.parse(readFileSync(path, 'utf8'));
  validate(log);
  expect(validate.errors).toBeNull();
  return log.runs[0];
}

const specOf = (path: string, rest = {}) =>
  ({
    model: 'tiny',
    source: { kind: 'folder', path, template: '{{content}}', findings: true },
    settings: { reasoningEffort: 'none', temperature: 0, maxTokens: 60 },
    ...rest,
  }) as const;

test('after two commits only the requests whose files changed are run', async () => {
  const { client } = await startWithTiny(4096, writeTerseModel);
  const path = scratchFolder();
  commit(path, { 'a/x.c': 'x', 'a/y.c': 'y', 'b/z.c': 'z', 'c/w.c': 'w' });
  const spec = specOf(path, { output: join(path, 'audit.sarif') });
  const run = async () => done(client, (await client.call('batch.create', spec)).id);
  expect(await run()).toMatchObject({ succeeded: 3, reused: 0 });

  commit(path, { 'a/y.c': 'changed' });
  const head = commit(path, { 'added.c': 'new' });
  const { prompts } = await client.call('batch.preview', spec);
  expect(prompts.map(({ customId }) => customId)).toEqual(['a/x.c and 1 more', 'added.c']);
  expect(await run()).toMatchObject({ succeeded: 4, reused: 2 });
  expect(readSarif(spec.output).properties).toMatchObject({ commit: head, uncommitted: false });
});

test('with a deadline, the files that changed last go first', async () => {
  const { client, context } = await startWithTiny(4096);
  const path = scratchFolder();
  commit(path, { 'a/old.c': 'x' }, '2024-01-01');
  commit(path, { 'c/later.c': 'longer' }, '2024-02-01');
  commit(path, { 'b/last.c': 'the longest of all' }, '2024-03-01');
  await client.call('system.reportPower', { onBattery: true });
  const schedule = { mainsOnly: true, deadline: Date.now() + 1e6 };
  const { id } = await client.call('batch.create', specOf(path, { schedule }));
  const { jobs, requests } = openBatchStore(context);
  expect(requests.pending(jobs.get(id))).toEqual([1, 2, 0]);
  await client.call('batch.reschedule', { job: id, schedule: { mainsOnly: true } });
  expect(requests.pending(jobs.get(id))).toEqual([0, 1, 2]);
});

test('findings are new, remaining or gone, stay dismissed, and are deleted with their job', async () => {
  const { client, home } = await startWithTiny(4096);
  await client.call('system.reportPower', { onBattery: true });
  const path = scratchFolder();
  async function audit(answers: Record<string, object[]>) {
    const { id: job } = await client.call(
      'batch.create',
      specOf(path, { schedule: { mainsOnly: true } }),
    );
    await client.call('batch.import', {
      job,
      path: fileWith('out.jsonl', findingsOutput(answers)),
    });
    return { job, report: await client.call('batch.findings', { job }) };
  }
  const at = (file: string, line: number, severity: string, problem: string) => ({
    file,
    line,
    problem,
    severity,
    fix: 'Mend {0} [it](1)',
  });

  commit(path, {
    'a b#.py': 'eval(x)\nrun(y)\n',
    'b.py': 'open(z)',
    'c/late.py': 'c',
    'd/old.py': 'd',
  });
  const first = await audit({
    'a b#.py and 1 more': [
      at('a b#.py', 1, 'high', 'Quokka'),
      at('a b#.py', 2, 'low', 'Mended'),
      at('./b.py', 1, 'critical', 'Harmless'),
    ],
    'c/late.py': [at('late.py', 1, 'low', 'Not looked at again')],
    'd/old.py': [at('old.py', 1, 'low', 'Removed')],
  });
  const [harmless] = first.report.findings;
  expect(harmless).toMatchObject({ file: 'b.py', code: [{ number: 1, text: 'open(z)' }] });
  await client.call('batch.dismiss', { job: first.job, finding: harmless.id, dismissed: true });

  rmSync(join(path, 'd'), { recursive: true });
  commit(path, { 'a b#.py': 'import x\n  eval(x)\n' });
  const { job, report } = await audit({
    'a b#.py and 1 more': [
      at('a b#.py', 2, 'high', '<img src=x> Reworded'),
      at('b.py', 1, 'critical', 'Harmless'),
      at('/etc/passwd', 1, 'medium', 'Astray'),
    ],
  });
  expect(report.findings).toMatchObject([
    { file: 'b.py', change: 'remaining', dismissed: true },
    { line: 2, change: 'remaining', dismissed: false },
    { file: 'a b#.py', line: null, change: 'new', problem: expect.stringContaining('not shown') },
    { problem: 'Mended', change: 'gone' },
    { problem: 'Removed', change: 'gone' },
  ]);
  expect(describeFindings(report)).toBe('Findings: 1 new, 1 remaining, 2 gone, 1 dismissed.');

  const out = join(scratchFolder(), 'out');
  await client.call('batch.export', { job, path: out, format: 'sarif' });
  const { results, invocations } = readSarif(out);
  expect(invocations[0].executionSuccessful).toBe(false);
  expect(results[0].suppressions).toHaveLength(1);
  expect(results[1]).toMatchObject({
    level: 'error',
    baselineState: 'unchanged',
    locations: [
      { physicalLocation: { artifactLocation: { uri: 'a%20b%23.py' }, region: { startLine: 2 } } },
    ],
  });
  await client.call('batch.export', { job, path: out, format: 'markdown' });
  const markdown = readFileSync(out, 'utf8');
  expect(markdown).toContain('(high, remaining)\n\n\\<img src=x> Reworded');
  expect(markdown).toContain('## Not audited\n\n- c/late.py: not answered yet');

  await client.call('batch.delete', { job: first.job });
  expect((await client.call('batch.findings', { job })).earlier).toBeNull();
  await expect.poll(() => tracesOf(home, ['Quokka', 'run(y)'])).toEqual([]);
});

test('any other job writes JSONL to a .sarif file, as version 0.1 did', async () => {
  const { client } = await startWithTiny();
  const path = fileWith('a.sarif', '');
  const { id: job } = await client.call('batch.create', {
    model: 'tiny',
    source: { kind: 'lines', path: fileWith('a.txt', 'Hi') },
    settings: { maxTokens: 1 },
    output: path,
  });
  await client.call('batch.follow', { job });
  expect(JSON.parse(readFileSync(path, 'utf8'))).toMatchObject({ response: { status_code: 200 } });
  const asked = client.call('batch.export', { job, path, format: 'sarif' });
  await expect(asked).rejects.toThrow('Only a code audit');
});
