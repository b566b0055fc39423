import type { Command } from 'commander';
import prettyBytes from 'pretty-bytes';
import { busNames, describeStage, type DriveWarning } from '../../protocol/drives';
import { collectPaths } from '../options';
import { printNote, printResult, printTable, showProgress } from '../output';
import { withSession } from '../session';

interface Options {
  json?: boolean;
}

/** The test is scaled to the size of the model that it is for. */
const QUICK_MODEL_BYTES = 10e9;

const rate = (bytesPerSecond: number): string => `${prettyBytes(bytesPerSecond)}/s`;

function printWarnings(warnings: DriveWarning[]): void {
  for (const { message } of warnings) printNote(`Warning: ${message}`);
}

function list(folders: string[], { json }: Options): Promise<void> {
  return withSession(async ({ client }) => {
    const { volumes, warnings } = folders.length
      ? await client.call('drives.describe', { folders })
      : { volumes: await client.call('drives.list'), warnings: [] };
    if (json) return printResult(JSON.stringify({ volumes, warnings }));
    printTable([
      ['NAME', 'FREE', 'SIZE', 'FORMAT', 'BUS', 'DISK', 'FOLDER'],
      ...volumes.map((volume) => [
        volume.name,
        volume.readOnly ? 'read-only' : prettyBytes(volume.freeBytes),
        prettyBytes(volume.totalBytes),
        volume.fileSystem,
        busNames[volume.bus],
        volume.disk,
        volume.folder,
      ]),
    ]);
    printWarnings(warnings);
  });
}

function measure(folders: string[], { json, quick }: Options & { quick?: boolean }): Promise<void> {
  return withSession(async ({ client, signal }) => {
    const measurement = await client.call(
      'drives.measure',
      { folders, modelBytes: quick ? QUICK_MODEL_BYTES : undefined },
      {
        signal,
        onProgress: (progress) => showProgress(describeStage(progress), progress.fraction),
      },
    );
    if (json) return printResult(JSON.stringify(measurement));
    printTable([
      ['ALONE', 'TOGETHER', 'FOLDER'],
      ...measurement.speeds.map(({ alone, together, folder }) => [
        rate(alone),
        rate(together),
        folder,
      ]),
    ]);
    printWarnings(measurement.warnings);
  });
}

export function addDrivesCommands(program: Command): void {
  const drives = program.command('drives').description('list volumes and measure their speed');
  drives
    .command('list', { isDefault: true })
    .description('list the mounted volumes, or describe the given folders')
    .argument('[folders...]', 'folders to use together', collectPaths, [])
    .option('--json', 'print one JSON object')
    .action(list);
  drives
    .command('measure')
    .description("measure folders with the engine's own reads, alone and together")
    .argument('<folders...>', 'a folder on each drive', collectPaths)
    .option('--quick', 'a tenth of the test: faster and rougher')
    .option('--json', 'print one JSON object')
    .action(measure);
}
