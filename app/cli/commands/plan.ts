import { InvalidArgumentError, Option, type Command } from 'commander';
import prettyBytes from 'pretty-bytes';
import prettyMs from 'pretty-ms';
import { CATALOGUE, CATALOGUE_IDS } from '../../protocol/catalogue';
import { describeBottleneck } from '../../protocol/engine';
import { MAX_DRIVES } from '../../protocol/models';
import {
  CHIP_NAMES,
  describeHardware,
  NIGHT,
  PAGE_TOKENS,
  PLAN_LIMITS,
  type CatalogueSpeeds,
  type Hardware,
  type HardwarePlan,
  type Outlook,
} from '../../protocol/planning';
import { parseSize } from '../options';
import { printResult, tabulate } from '../output';
import { withSession } from '../session';

interface Options {
  chip?: Hardware['chip'];
  memory?: number;
  speed?: number[];
  drafter?: boolean;
  json?: boolean;
}

function parseWithin(text: string, { min, max }: { min: number; max: number }): number {
  const bytes = parseSize(text);
  if (bytes >= min && bytes <= max) return bytes;
  throw new InvalidArgumentError(
    `Expected a size from ${prettyBytes(min)} to ${prettyBytes(max)}.`,
  );
}

/** Memory is sold as GB that are really GiB, so both mean the same computer. */
function parseMemory(text: string): number {
  return parseWithin(text.replace(/i(b?)$/i, '$1'), PLAN_LIMITS.memoryBytes);
}

function collectSpeeds(text: string, earlier: number[] = []): number[] {
  if (earlier.length === MAX_DRIVES) {
    throw new InvalidArgumentError(`A model can be on at most ${MAX_DRIVES} drives.`);
  }
  return [...earlier, parseWithin(text.replace(/\/s$/, ''), PLAN_LIMITS.bytesPerSecond)];
}

const count = (value: number): string =>
  value.toLocaleString('en', { maximumSignificantDigits: 3 });
const wait = (seconds: number): string =>
  prettyMs(1000 * (seconds < 10 ? seconds : Math.round(seconds)), { unitCount: 2 });

const FIGURES: [string, (outlook: Outlook) => string][] = [
  ['Tokens a second', ({ tokensPerSecond }) => count(tokensPerSecond)],
  ['Limited by', ({ bottleneck }) => describeBottleneck(bottleneck)],
  ['Reading a page', ({ secondsToReadPage }) => wait(secondsToReadPage)],
  ['Writing a page', ({ secondsToWritePage }) => wait(secondsToWritePage)],
  [
    'Files a night',
    ({ filesPerNight }) => (filesPerNight === null ? 'too long' : count(filesPerNight)),
  ],
];

function describePlan(plan: HardwarePlan): string {
  const { title, hardware, drivesAssumed, budgetBytes, spaceBytes, oneMoreDrive } = plan;
  const columns: [string, Outlook][] = [['As given', plan]];
  if (oneMoreDrive) {
    columns.push([
      `With one more drive of ${prettyBytes(oneMoreDrive.bytesPerSecond)}/s`,
      oneMoreDrive,
    ]);
  }
  return [
    `A projection for ${title} on ${describeHardware(hardware, drivesAssumed)}.\n` +
      `It takes ${prettyBytes(spaceBytes)} of space and up to ${prettyBytes(budgetBytes)} of memory.`,
    tabulate(3, [
      ['', ...columns.map(([heading]) => heading)],
      ...FIGURES.map(([label, figure]) => [label, ...columns.map(([, each]) => figure(each))]),
    ]),
    `A page is ${PAGE_TOKENS} tokens. A night is ${NIGHT.hours} hours, and a file ` +
      `${count(NIGHT.promptTokens)} tokens in and ${NIGHT.outputTokens} out.`,
  ].join('\n\n');
}

function describeCatalogue({ hardware, tokensPerSecond }: CatalogueSpeeds): string {
  const rows = CATALOGUE_IDS.map((id) => {
    const { repository, bytes, licence } = CATALOGUE[id];
    const speed = tokensPerSecond[id];
    return [
      id,
      repository,
      prettyBytes(bytes),
      licence,
      speed ? count(speed) : 'needs more memory',
    ];
  });
  const table = tabulate(3, [['Model', 'Hub id', 'Size', 'Licence', 'Tokens a second'], ...rows]);
  return `${table}\n\nSpeeds are projections for ${describeHardware(hardware, hardware.drivesAssumed)}.`;
}

function plan(
  model: string | undefined,
  { chip, memory, speed, drafter, json }: Options,
): Promise<void> {
  if (model === undefined && (chip ?? memory ?? speed ?? drafter)) {
    throw new Error(`Name the model to plan for: ${CATALOGUE_IDS.join(', ')} or an installed one.`);
  }
  return withSession(async ({ client, signal }) => {
    if (model === undefined) {
      const speeds = await client.call('planning.catalogue', undefined, { signal });
      return printResult(json ? JSON.stringify(speeds) : describeCatalogue(speeds));
    }
    const request = { model, drafter, chip, memoryBytes: memory, driveSpeeds: speed };
    const made = await client.call('planning.project', request, { signal });
    printResult(json ? JSON.stringify(made) : describePlan(made));
  });
}

export function addPlanCommand(program: Command): void {
  const chip = new Option('--chip <chip>', "m5-max: an M5 Max's GPU, at assumed rates");
  program
    .command('plan')
    .description("project a model's speed on memory and drives that you need not own, offline")
    .argument('[model]', `${CATALOGUE_IDS.join(', ')} or an installed model; none lists them`)
    .option('--memory <size>', "the computer's memory as sold (default: this one's)", parseMemory)
    .option('--speed <size>', "each drive's reads a second (default: those in use)", collectSpeeds)
    .addOption(chip.choices(Object.keys(CHIP_NAMES)))
    .option('--drafter', "with Kimi K3's drafter, at its published acceptance")
    .option('--json', 'print JSON')
    .action(plan);
}
