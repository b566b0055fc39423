import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { readXlsxObjects } from 'hucre/xlsx';
import { writeFiles } from '../app/collections/testing/papers';
import { pdfFile, wordFile } from '../app/documents/testing/files';
import { filesOf, StandInHub } from '../app/download/testing/hub';
import { tinyEmbedder } from '../app/embedding/testing/embedders';
import { STARTER_MODEL } from '../app/protocol/models';
import { linkCommand } from '../main/command-link';
import { ask, button, chooseEffort, configure, finished } from './chat-page';
import { expect, fromRoot, test, tinyCheckpoint } from './harness';

const run = promisify(execFile);

async function packageInto(folder: string) {
  await run(process.execPath, [
    fromRoot('scripts/package.js'),
    '--dir',
    `-c.directories.output=${folder}`,
  ]);
  const [executable, resources] =
    process.platform === 'darwin'
      ? ['MacOS/Tributary', 'Resources'].map((path) => `mac-arm64/Tributary.app/Contents/${path}`)
      : ['tributary', 'resources'].map((path) => `linux-unpacked/${path}`);
  return { executable: join(folder, executable), resources: join(folder, resources) };
}

test('the packaged app gives a first answer, and so does its command line', async ({
  app,
  scratch,
}) => {
  const { executable, resources } = await packageInto(join(scratch, 'My Apps'));
  const hub = await StandInHub.start(filesOf(tinyCheckpoint));
  const hubEnvironment = hub.environment();

  await test.step('from first launch to an answer', async () => {
    hub.repository = STARTER_MODEL;
    const page = await app.launch(hubEnvironment, executable);
    await button(page, 'Install the starter model').click();
    await button(page, 'Start chatting').click();
    hub.stop();
    await chooseEffort(page, 'No reasoning');
    await configure(page, { 'Token limit': 6, Seed: 1 });
    await ask(page, 'Hello');
    await expect((await finished(page)).getByTestId('answer-text')).not.toBeEmpty();
  });

  await test.step('the linked command, beside the app and alone', async () => {
    const command = join(scratch, 'bin/tributary');
    await linkCommand(join(resources, 'bin/tributary'), command);
    const generate = async () => {
      const model = basename(STARTER_MODEL);
      const options = [
        '--model',
        model,
        '--chat',
        'Hi',
        '--max-tokens',
        '6',
        '--seed',
        '1',
        '--json',
      ];
      const env = { ...process.env, TRIBUTARY_HOME: app.home };
      const { stdout } = await run(command, ['generate', ...options], { env, cwd: scratch });
      return JSON.parse(stdout).ids;
    };
    const attached = await generate();
    await app.kill();
    expect(attached).toHaveLength(6);
    expect(await generate()).toEqual(attached);
    // The same distinction decides which of them holds off sleep by itself.
    const log = readFileSync(join(app.home, 'logs/engine.log'), 'utf8');
    expect(log.match(/Started in .*/g)).toEqual(['Started in the app', 'Started in a command']);
  });

  await test.step('the grammar library and the workbook writer', async () => {
    const [input, schema, out] = ['in.txt', 'schema.json', 'out.xlsx'].map((name) =>
      join(scratch, name),
    );
    writeFileSync(input!, 'Hi\n');
    writeFileSync(schema!, '{"properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}');
    const flags = ['--model', basename(STARTER_MODEL), '--effort', 'none', '--schema', schema!];
    const env = { ...process.env, TRIBUTARY_HOME: app.home };
    await run(join(scratch, 'bin/tributary'), ['batch', input!, '--out', out!, ...flags], { env });
    expect((await readXlsxObjects(readFileSync(out!))).data).toMatchObject([
      { ok: expect.any(Boolean) },
    ]);
  });

  await test.step('the document reader', async () => {
    writeFileSync(join(scratch, 'a.pdf'), pdfFile(['发票'], { chinese: true }));
    writeFileSync(join(scratch, 'b.docx'), wordFile(['Invoice']));
    const input = [scratch, '--include', './*.{pdf,docx}', '--template', '{{content}}'];
    const flags = ['--model', basename(STARTER_MODEL), '--out', join(scratch, 'a.md'), '--dry-run'];
    const env = { ...process.env, TRIBUTARY_HOME: app.home };
    const command = join(scratch, 'bin/tributary');
    const { stdout } = await run(command, ['batch', ...input, ...flags], { env });
    expect(stdout).toMatch(/\[Page 1\]\n发票\n--- .*b.docx\nInvoice/);
  });

  await test.step('a search by meaning, with the Hub gone', async () => {
    const env = { ...process.env, ...hubEnvironment, TRIBUTARY_HOME: app.home };
    const collections = (...args: string[]) =>
      run(join(scratch, 'bin/tributary'), ['collections', ...args], { env });
    const folder = writeFiles(join(scratch, 'papers'), { 'a.txt': 'Plums', 'b.txt': 'Figs' });
    await collections('add', 'papers', folder);
    await collections('install-model', tinyEmbedder());
    const { stdout } = await collections('search', 'papers', 'Figs', '--by', 'meaning', '--json');
    expect(JSON.parse(stdout)).toMatchObject([{ file: 'b.txt', page: null, text: 'Figs' }, {}]);
  });

  await test.step("one platform's addons, and the GPU's files if they were built", () => {
    const files = readdirSync(join(resources, 'app.asar.unpacked'), {
      recursive: true,
      encoding: 'utf8',
    });
    const platform = `${process.platform}-${process.arch}`;
    expect(files.filter((file) => file.endsWith('.node')).toSorted()).toEqual([
      'build/Release/tributary.node',
      expect.stringContaining(`sqlite/prebuilds/${platform}/`),
      expect.stringContaining(`tokenizers.${platform}`),
    ]);
    const check = 'build/Release/gpu/check-gpu.so';
    expect(files.includes(check)).toBe(existsSync(fromRoot(check)));
    expect(files).not.toContain(join(dirname(check), 'faulty-backend.so'));
    expect(files).not.toContain(join(dirname(check), 'metal-stand-in.so'));
  });
});
