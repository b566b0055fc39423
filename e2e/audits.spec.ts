import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commit, findingsOutput } from '../app/batch/audit/testing/repository';
import { writeTalkativeModel } from '../app/chat/testing/talkative';
import {
  expect,
  expectAccessible,
  installModel,
  screenshots,
  test,
  tinyCheckpoint,
} from './harness';

const SERVER = `import os

def download(request):
    name = request.args["name"]
    return open(os.path.join("files", name)).read()
`;
const traversal = {
  file: 'server.py',
  line: 5,
  problem: 'A name with ../ reads any file that the server can.',
  severity: 'critical',
  fix: 'Resolve the path, and refuse it unless it lies under files/.',
};
const division = {
  file: 'mean.py',
  line: 1,
  problem: 'An empty list divides by zero.',
  severity: 'low',
  fix: 'Check the length.',
};
const missing = {
  ...traversal,
  line: 4,
  problem: 'A missing name raises KeyError.',
  severity: 'medium',
};

test('an audit shows its findings beside the code, and what a commit changed', async ({
  app,
  scratch,
}) => {
  await installModel(app, writeTalkativeModel(tinyCheckpoint, join(scratch, 'model'), 4096));
  const page = await app.launch();
  await page.setViewportSize({ width: 860, height: 560 });
  const client = await app.connect();
  await client.call('system.reportPower', { onBattery: true });
  const button = (name: string) => page.getByRole('button', { name, exact: true });
  const folder = join(scratch, 'project');
  commit(folder, { 'server.py': SERVER, 'mean.py': 'mean = sum(xs) / len(xs)\n', LICENSE: 'MIT' });
  async function answer(findings: object[]) {
    const [{ id: job }] = await client.call('batch.list');
    const path = join(scratch, 'answers.jsonl');
    writeFileSync(path, findingsOutput({ 'mean.py and 1 more': findings }));
    await client.call('batch.import', { job, path });
    await page.getByRole('tab', { name: 'Findings' }).click();
  }

  await app.goTo('Jobs');
  await button('New job').click();
  await app.answerPicker(folder);
  await button('Choose folder…').click();
  await page.getByRole('radio', { name: 'Code audit' }).click();
  const preview = page.getByRole('region', { name: 'Preview' });
  await expect(preview).toContainText('3|def download(request):');
  await expect(preview).toContainText('LICENSE: a licence');
  await screenshots(page, 'new-audit');
  await page.getByRole('checkbox', { name: 'Run only on mains power' }).check();
  await button('Start job').click();
  const status = page.getByRole('group', { name: 'Status' });
  await expect(status).toContainText('0 of 1 answered');
  await screenshots(page, 'audit-requests');
  await answer([division, missing, traversal]);

  const rows = page.getByRole('region', { name: 'Findings' }).locator('tbody tr');
  const detail = page.getByRole('region', { name: 'Finding', exact: true });
  await expect(rows).toContainText(['critical', 'medium', 'low']);
  await expect(detail.locator('[data-pointed]')).toContainText('return open(');
  await expectAccessible(page);
  await screenshots(page, 'findings');
  await button(missing.problem).click();
  await button('Dismiss').click();
  await expect(rows).toContainText(['critical', 'low']);
  await expect(rows).toHaveCount(2);

  commit(folder, { 'mean.py': 'mean = fmean(xs) if xs else 0\n' });
  await button('More actions').click();
  await page.getByRole('menuitem', { name: 'Run again' }).click();
  await expect(status).toContainText('0 of 1 answered');
  await answer([missing, traversal]);
  await expect(page.getByText('0 new, 1 remaining, 1 gone, 1 dismissed')).toBeVisible();
  await screenshots(page, 'findings-again');

  const sarif = join(scratch, 'audit.sarif');
  await app.answerPicker(sarif);
  await button('Export').click();
  await page.getByRole('menuitem', { name: 'SARIF' }).click();
  await expect(page.getByText('to audit.sarif')).toBeVisible();
  expect(JSON.parse(readFileSync(sarif, 'utf8')).runs[0].results).toHaveLength(3);

  await button('Continue in chat').click();
  await expect(page.getByRole('textbox', { name: 'Message' })).toHaveValue(
    /server\.py:5 \(critical\)/,
  );
  await expect(page.getByText('mean.py and 1 more')).toBeVisible();
});
