import type { Command } from 'commander';
import { resolve } from 'node:path';
import prettyBytes from 'pretty-bytes';
import { MAX_DRIVES, type ModelSource } from '../../protocol/models';
import { describeDamage, describeModel, describePlan, followTask, showTask } from '../model-output';
import { collectPaths, collectSizes, numberParser, parseSize, parseSource } from '../options';
import { printNote, printResult } from '../output';
import { shareHubToken, withSession } from '../session';
import { addDrafterCommands } from './drafter';
import { addMoveCommands } from './model-drives';
import { addRewriteCommand } from './rewrite';

interface InstallOptions {
  name?: string;
  drive?: string[];
  speed?: number[];
  copies: number;
  limit: number;
  drafter?: ModelSource;
  dryRun?: boolean;
}

function printWarnings(warnings: string[]): void {
  for (const warning of warnings) printNote(`warning: ${warning}`);
}

function install(source: ModelSource, options: InstallOptions): Promise<void> {
  return withSession(async (session) => {
    if ([source, options.drafter].some((each) => each?.kind === 'hub'))
      await shareHubToken(session);
    const { name, copies, drafter, drive = [], speed = [], limit: maxBytesPerSecond } = options;
    if (speed.length > 0 && speed.length !== drive.length) {
      throw new Error('Give one --speed for each --drive, or none.');
    }
    const drives = drive.map((folder, n) => ({ folder, bytesPerSecond: speed[n] }));
    const { client, signal } = session;
    const warned = { signal, onProgress: printWarnings };
    if (options.dryRun) {
      const plan = await client.call('models.plan', { source, drafter, drives, copies }, warned);
      return printResult(describePlan(plan));
    }
    const started = await client.call(
      'models.install',
      { source, drafter, name, drives, copies, maxBytesPerSecond },
      warned,
    );
    if (started.status === 'ready' && !started.addingDrafter)
      printNote(`${started.name} is already installed.`);
    printResult(describeModel(await followTask(session, started.name)));
  });
}

function verify({ model: name }: { model: string }): Promise<void> {
  return withSession(async ({ client, signal }) => {
    const report = await client.call('models.verify', { name }, { signal, onProgress: showTask });
    if (report.drives.length > 0) {
      throw new Error(describeDamage(await client.call('models.get', { name }), report));
    }
    printResult(`${name} is sound: ${prettyBytes(report.checkedBytes)} checked.`);
  });
}

function repair({ model: name, from }: { model: string; from?: ModelSource }): Promise<void> {
  return withSession(async (session) => {
    await shareHubToken(session);
    const { copiedChunks, fetchedChunks, restoredFiles } = await session.client.call(
      'models.repair',
      { name, source: from },
      { signal: session.signal, onProgress: showTask },
    );
    printResult(
      `${name} is sound. Chunks restored from copies: ${copiedChunks}; ` +
        `from the source: ${fetchedChunks}. Other files restored: ${restoredFiles}.`,
    );
  });
}

function list({ json }: { json?: boolean }): Promise<void> {
  return withSession(async ({ client }) => {
    const models = await client.call('models.list', {});
    const unreadable = await client.call('models.unreadable', {});
    for (const { message } of unreadable) printNote(message);
    if (json) printResult(JSON.stringify(models));
    else if (models.length > 0) printResult(models.map(describeModel).join('\n'));
    else if (unreadable.length === 0) printNote('No model is installed.');
  });
}

function pause({ model: name }: { model: string }): Promise<void> {
  return withSession(({ client }) => client.call('models.pause', { name }));
}

function resume(options: { model: string; from?: ModelSource; limit?: number }): Promise<void> {
  const { model: name, from: source, limit: maxBytesPerSecond } = options;
  return withSession(async (session) => {
    await shareHubToken(session);
    const { client, signal } = session;
    if (maxBytesPerSecond !== undefined)
      await client.call('models.capSpeed', { name, maxBytesPerSecond });
    await client.call('models.resume', { name, source }, { signal });
    printResult(describeModel(await followTask(session, name)));
  });
}

function adopt(folders: string[]): Promise<void> {
  return withSession(async ({ client }) => {
    const models = await client.call('models.adopt', { folders: folders.map((f) => resolve(f)) });
    printResult(models.map(describeModel).join('\n'));
  });
}

function remove({ model: name }: { model: string }): Promise<void> {
  return withSession(async ({ client }) => {
    const { leftBehind, onlyForgotten } = await client.call('models.remove', { name });
    if (onlyForgotten) printNote('Its files stay, as its record did not say where they are.');
    for (const folder of leftBehind) printNote(`Out of reach, so not deleted: ${folder}`);
    printResult(`Removed ${name}.`);
  });
}

export function addModelsCommands(program: Command): void {
  const onModel = (usage: string, description: string): Command =>
    program.command(usage).description(description).requiredOption('--model <name>', 'the model');

  program
    .command('install')
    .description('install a model across drives, or go on with its install')
    .argument('<source>', 'a Hub id or a folder', parseSource)
    .option('--name <name>', "what to call it (default: the source's name)")
    .option('--drive <dir>', 'a folder on each drive (default: the data folder)', collectPaths)
    .option('--speed <size>', "each drive's reads a second (default: measured)", collectSizes)
    .option('--copies <n>', '2 survives a lost drive', numberParser(1, MAX_DRIVES), 1)
    .option('--limit <size>', 'the most to transfer in a second, such as 50MB', parseSize, 0)
    .option('--drafter <source>', "also install the model's own drafter", parseSource)
    .option('--dry-run', 'check the source and show the plan, without installing')
    .action(install);
  program
    .command('list')
    .description('show the installed models and their drives')
    .option('--json', 'print JSON')
    .action(list);
  onModel('verify', 'read and check every byte of a model').action(verify);
  onModel('repair', 'restore what is damaged from copies, or else from the source')
    .option('--from <source>', 'where the checkpoint is now, if it has moved', parseSource)
    .action(repair);
  addMoveCommands(onModel);
  addRewriteCommand(onModel);
  addDrafterCommands(onModel);
  onModel('pause', 'pause an install, a drafter, a rewrite or a change of drives').action(pause);
  onModel('resume', 'go on with an install, a drafter, a rewrite or a change of drives')
    .option('--from <source>', 'where the checkpoint is now, if it has moved', parseSource)
    .option('--limit <size>', 'a new speed limit, or 0 for none', parseSize)
    .action(resume);
  program
    .command('adopt <dirs...>')
    .description('use models that were installed elsewhere, or find drives that have moved')
    .action(adopt);
  onModel('remove', 'delete a model, or a partial install, from its drives').action(remove);
}
