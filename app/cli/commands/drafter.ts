import type { Command } from 'commander';
import { KIMI_K3_DRAFTER, type ModelSource } from '../../protocol/models';
import { describeModel, followTask } from '../model-output';
import { parseSize, parseSource } from '../options';
import { printNote, printResult } from '../output';
import { shareHubToken, withSession } from '../session';

function install(source: ModelSource, options: { model: string; limit?: number }): Promise<void> {
  const { model: name, limit: maxBytesPerSecond } = options;
  return withSession(async (session) => {
    if (source.kind === 'hub') await shareHubToken(session);
    const { client, signal } = session;
    const request = { name, source, maxBytesPerSecond };
    const { addingDrafter } = await client.call('models.installDrafter', request, { signal });
    if (!addingDrafter) printNote(`${name} already has this drafter.`);
    printResult(describeModel(await followTask(session, name)));
  });
}

function remove({ model: name }: { model: string }): Promise<void> {
  return withSession(async ({ client, signal }) => {
    await client.call('models.removeDrafter', { name }, { signal });
    printResult(describeModel(await client.call('models.get', { name })));
  });
}

export function addDrafterCommands(onModel: (usage: string, description: string) => Command): void {
  onModel('install-drafter', "add or replace a model's own drafter, to write several tokens a step")
    .argument('<source>', `a folder or a Hub id, such as ${KIMI_K3_DRAFTER}`, parseSource)
    .option('--limit <size>', 'the most to transfer in a second, such as 50MB', parseSize)
    .action(install);
  onModel('remove-drafter', "delete a model's own drafter, whole or partial").action(remove);
}
