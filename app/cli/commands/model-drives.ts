import type { Command } from 'commander';
import {
  MAX_DRIVES,
  type DriveChoice,
  type DriveInfo,
  type ModelInfo,
} from '../../protocol/models';
import { describeModel, followTask } from '../model-output';
import { numberParser, parsePath, parseSize } from '../options';
import { printNote, printResult } from '../output';
import { shareHubToken, withSession } from '../session';

interface MoveOptions {
  model: string;
  copies?: number;
  limit?: number;
  giveUpMissing?: boolean;
}

/** Gives the drives that the model should be on, from those it is on. */
type Change = (drives: DriveChoice[], model: ModelInfo) => DriveChoice[];

const parseCopies = numberParser(1, MAX_DRIVES);

/** With two drives dead, neither could be replaced while the other is missing. */
function requireOthersPresent(drives: DriveInfo[], leaving: string): void {
  const other = drives.find(({ folder, present }) => !present && folder !== leaving);
  if (!other) return;
  throw new Error(`The drive ${other.folder} is missing. Plug it in, or add --give-up-missing.`);
}

/** `leaving` is the folder of the drive that the user has asked to be rid of. */
function move(options: MoveOptions, change: Change, leaving?: string): Promise<void> {
  const { model: name, copies, limit: maxBytesPerSecond } = options;
  return withSession(async (session) => {
    await shareHubToken(session);
    const { client, signal } = session;
    const model = await client.call('models.get', { name });
    const lost = model.drives.filter(({ present }) => options.giveUpMissing && !present);
    const staying = model.drives.filter((drive) => !drive.retiring && !lost.includes(drive));
    const drives = change(
      staying.map(({ folder }) => ({ folder })),
      model,
    );
    const kept = Math.max(1, Math.min(model.copies, drives.length));
    if (leaving) requireOthersPresent(staying, leaving);
    const giveUp = [...lost.map(({ folder }) => folder), leaving ?? []].flat();
    const request = { name, drives, copies: copies ?? kept, giveUp, maxBytesPerSecond };
    const begun = await client.call('models.move', request, { signal });
    for (const { folder } of begun.drives.filter(({ givenUp }) => givenUp)) {
      printNote(`${folder} is missing and is given up. Its files stay on it.`);
    }
    printResult(describeModel(await followTask(session, name)));
  });
}

function cancelMove({ model: name }: MoveOptions): Promise<void> {
  return withSession(async (session) => {
    await session.client.call('models.cancelMove', { name }, { signal: session.signal });
    printResult(describeModel(await followTask(session, name)));
  });
}

/** A drive that is already leaving or joining is accepted, so that a command can be run again. */
function without(folder: string): Change {
  return (drives, model) => {
    if (!model.drives.some((drive) => drive.folder === folder)) {
      const folders = model.drives.map((drive) => drive.folder).join(', ');
      throw new Error(`${folder} is not a drive of ${model.name}, which is on ${folders}.`);
    }
    return drives.filter((drive) => drive.folder !== folder);
  };
}

function adding(drives: DriveChoice[], added: DriveChoice): DriveChoice[] {
  return drives.some(({ folder }) => folder === added.folder) ? drives : [...drives, added];
}

function replacing(old: string, folder: string): Change {
  return (drives, model) =>
    adding(without(old)(drives, model), { folder, replacesMissing: folder === old });
}

export function addMoveCommands(onModel: (usage: string, description: string) => Command): void {
  const limited = (usage: string, description: string): Command =>
    onModel(usage, description).option(
      '--limit <size>',
      'the most to write in a second',
      parseSize,
    );
  const moving = (usage: string, description: string): Command =>
    limited(usage, description)
      .option('--copies <n>', 'change the copies too', parseCopies)
      .option('--give-up-missing', 'go on without any of the drives that are missing');

  moving('add-drive', 'spread a model over one more drive')
    .argument('<dir>', 'a folder on the new drive', parsePath)
    .action((folder: string, options: MoveOptions) =>
      move(options, (drives) => adding(drives, { folder })),
    );
  moving('replace-drive', 'put a new drive in the place of one that is present or lost')
    .argument('<old>', "the old drive's folder", parsePath)
    .argument('<new>', 'a folder on the new drive, which may have the same path', parsePath)
    .action((old: string, folder: string, options: MoveOptions) =>
      move(options, replacing(old, folder), old),
    );
  moving('retire-drive', "move a drive's part of a model to its other drives")
    .argument('<dir>', "the drive's folder", parsePath)
    .action((folder: string, options: MoveOptions) => move(options, without(folder), folder));
  limited('set-copies', 'change how many copies of a model its drives hold')
    .argument('<n>', 'from 1 to the number of drives; 2 survives a lost drive', parseCopies)
    .action((copies: number, options: MoveOptions) =>
      move({ ...options, copies }, (drives) => drives),
    );
  onModel('cancel-move', 'go back to the drives from before an unfinished change').action(
    cancelMove,
  );
}
