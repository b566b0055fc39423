import { Option, type Command } from 'commander';
import { describeModel, followTask } from '../model-output';
import { parseSize } from '../options';
import { printNote, printResult } from '../output';
import { withSession } from '../session';

interface RewriteOptions {
  model: string;
  limit?: number;
  cancel?: boolean;
}

function rewrite({ model: name, limit: maxBytesPerSecond, cancel }: RewriteOptions): Promise<void> {
  return withSession(async (session) => {
    const { client, signal } = session;
    if (cancel) {
      await client.call('models.cancelRewrite', { name }, { signal });
      return printResult(describeModel(await client.call('models.get', { name })));
    }
    const { task } = await client.call('models.rewrite', { name, maxBytesPerSecond }, { signal });
    if (!task) printNote(`${name} needs no rewriting.`);
    printResult(describeModel(await followTask(session, name)));
  });
}

export function addRewriteCommand(onModel: (usage: string, description: string) => Command): void {
  onModel('rewrite-experts', "store an older install's experts as the GPU reads them")
    .option('--limit <size>', 'the most to write in a second', parseSize)
    .addOption(new Option('--cancel', 'stop, and leave each layer as it is').conflicts('limit'))
    .action(rewrite);
}
