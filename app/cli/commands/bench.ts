import { writeFile } from 'node:fs/promises';
import { Option, type Command } from 'commander';
import prettyBytes from 'pretty-bytes';
import { version } from '../../../package.json';
import { holdsData, keepCopy } from '../../base/kept-copies';
import { describeBench } from '../../bench/describe';
import type { Numerics } from '../../protocol/gpu';
import { writeRandomCheckpoint, writeRandomDrafter } from '../../synthetic/checkpoint';
import { SLICE_CONFIG, SLICE_DRAFTER_CONFIG } from '../../synthetic/config';
import { DEEPSEEK_SLICE_CONFIG } from '../../synthetic/deepseek-config';
import { interrupted } from '../interrupt';
import { deviceOption, requireDevice, trunkOption } from '../numerics';
import { integerParser, parsePath, parseSize } from '../options';
import { printKeptCopy, printNote, printResult, showProgress } from '../output';
import { withSession } from '../session';

const SLICES = { 'kimi-k3': SLICE_CONFIG, 'deepseek-v4': DEEPSEEK_SLICE_CONFIG };

interface Options extends Numerics {
  model: string;
  decode: number;
  prompts: number[];
  memory?: number;
  threads?: number;
  expertCache?: number;
  caps?: number[];
  guesses: boolean;
  cachedReads?: boolean;
  report?: string;
  json?: boolean;
}

function listParser(parse: (text: string) => number): (list: string) => number[] {
  return (list) => (list === 'none' ? [] : list.split(',').map(parse));
}

async function run(options: Options): Promise<void> {
  const { model, memory, threads, expertCache, device, trunk } = options;
  const request = {
    model,
    decodeTokens: options.decode,
    promptTokens: options.prompts,
    limits: { memoryBytes: memory, threads, expertCacheBytes: expertCache, device, trunk },
    driveCaps: options.caps,
    guessExperts: options.guesses,
    cachedReads: options.cachedReads ?? false,
  };
  const report = await withSession(async (session) => {
    const { client, signal } = session;
    await requireDevice(session, device);
    return client.call('bench.run', request, { signal, onProgress: printNote });
  });
  const json = JSON.stringify({ version, ...report }, null, 2);
  printResult(options.json ? json : describeBench(report));
  if (options.report) await writeReport(options.report, json);
}

/** A measurement cannot be made again, so even our own earlier report is kept. */
async function writeReport(path: string, json: string): Promise<void> {
  if (holdsData(path)) printKeptCopy({ path, copy: await keepCopy(path) });
  await writeFile(path, `${json}\n`);
}

async function writeSlice(
  folder: string,
  { drafter, family }: { drafter?: boolean; family: keyof typeof SLICES },
): Promise<void> {
  const write = drafter ? writeRandomDrafter : writeRandomCheckpoint;
  await write(folder, drafter ? SLICE_DRAFTER_CONFIG : SLICES[family], {
    signal: interrupted,
    onProgress: (written, total) =>
      showProgress(`${prettyBytes(written)} of ${prettyBytes(total)}`, written / total),
  });
  printResult(folder);
}

export function addBenchCommands(program: Command): void {
  const bench = program.command('bench').description("time a model beside this machine's limits");
  bench
    .command('run', { isDefault: true })
    .description('time decoding and prompts on an installed model (the default)')
    .requiredOption('--model <name>', 'an installed model')
    .option('--decode <n>', 'tokens to decode', integerParser(1), 16)
    .option('--prompts <n,n>', 'prompt lengths, or "none"', listParser(integerParser(1)), [64])
    .option('--memory <size>', 'the memory budget, such as 8GB', parseSize)
    .option('--threads <n>', 'threads to compute on', integerParser(1))
    .addOption(deviceOption('cpu'))
    .addOption(trunkOption('exact'))
    .option('--expert-cache <size>', 'the most to keep of experts between steps', parseSize)
    .option(
      '--caps <size,size>',
      'slow each drive to this many bytes a second',
      listParser(parseSize),
    )
    .option('--no-guesses', 'read no expert before its router has run')
    .option('--cached-reads', "read through the system's file cache")
    .option('--report <file>', 'also write the figures as JSON, with no names or paths', parsePath)
    .option('--json', 'print that JSON instead of the table')
    .action(run);
  bench
    .command('slice')
    .description("write a model with random weights: four layers at a release's real widths")
    .argument('<folder>', 'a new or empty folder', parsePath)
    .option('--drafter', "write the slice's drafter instead: 4.6 GB, at the release's size")
    .addOption(
      new Option('--family <name>', 'Kimi K3 (19 GB) or DeepSeek V4 Flash (14 GB)')
        .choices(Object.keys(SLICES))
        .default('kimi-k3')
        .conflicts('drafter'),
    )
    .action(writeSlice);
}
