import prettyBytes from 'pretty-bytes';
import { sumBy } from '../base/numbers';
import type { BenchPhase, BenchReport, DraftAcceptance } from '../protocol/bench';

type Machine = BenchReport['machine'];

const ACTIVITIES: Record<keyof BenchPhase['time'], string> = {
  dense: 'trunk',
  experts: 'experts',
  attention: 'attention',
  expertWait: 'waiting for experts',
  trunkWait: 'waiting for the trunk',
  other: 'other',
};

const byteRate = (rate: number): string => `${prettyBytes(rate)}/s`;
const flopRate = (rate: number): string => `${(rate / 1e9).toFixed(0)} GFLOP/s`;
const percent = (part: number, whole: number): string =>
  `${Math.round((100 * part) / (whole || 1))}%`;
const row = (label: string, text: string): string => `  ${label.padEnd(12)}${text}`;

function beside(value: number, limit: number, format: (value: number) => string): string {
  return `${format(value)}, ${percent(value, limit)} of the limit of ${format(limit)}`;
}

/** The GPU's own limit of arithmetic is not measured. */
const usedGpu = (phase: BenchPhase): boolean => phase.gpu.submissions > 0;

/** No engine could be faster than the slowest of these. */
function leastSeconds(phase: BenchPhase, machine: Machine): number {
  return Math.max(
    phase.usefulBytes / sumBy(machine.driveBytesPerSecond, (rate) => rate),
    phase.trunkBytes / machine.memoryBytesPerSecond,
    usedGpu(phase) ? 0 : phase.flops / machine.flopsPerSecond,
  );
}

function describeGpu({ gpu, seconds }: BenchPhase): string {
  return [
    `uploads ${percent(gpu.uploadSeconds, seconds)}`,
    `computing ${percent(gpu.computeSeconds, seconds)}`,
    `downloads ${percent(gpu.downloadSeconds, seconds)}`,
    `the CPU waiting for it ${percent(gpu.waitSeconds, seconds)}`,
  ].join(', ');
}

function describeGpuSteps({ gpu }: BenchPhase): string {
  return [
    `${gpu.wholeSteps} whole steps`,
    `${gpu.splitSteps} with only the experts`,
    `${gpu.valueWaits} waits for results`,
    `${prettyBytes(gpu.copiedExpertBytes)} of experts copied`,
    `${gpu.compileSeconds.toFixed(1)} s compiling`,
  ].join(', ');
}

function describePhase(phase: BenchPhase, machine: Machine): string[] {
  const { kind, tokens, seconds, time, expertHits, expertReads } = phase;
  const drives = sumBy(machine.driveBytesPerSecond, (rate) => rate);
  const flops = phase.flops / (time.dense + time.experts);
  const tokenRate = (rate: number): string => `${rate.toFixed(2)} tokens/s`;
  const shares = (Object.keys(ACTIVITIES) as (keyof typeof time)[]).map(
    (activity) => `${ACTIVITIES[activity]} ${percent(time[activity], seconds)}`,
  );
  const experts = [
    `${expertReads} read`,
    `${percent(expertHits, expertHits + expertReads)} cache hits`,
    `${phase.guessesUsed} of ${phase.guesses} guesses right`,
  ];
  return [
    `${kind === 'decode' ? 'Decoding' : 'A prompt of'} ${tokens} tokens: ${seconds.toFixed(2)} s, ` +
      `projected ${phase.projectedSeconds.toFixed(2)} s`,
    row('Speed', beside(tokens / seconds, tokens / leastSeconds(phase, machine), tokenRate)),
    row('Drives', beside(phase.usefulBytes / seconds, drives, byteRate)),
    kind === 'decode'
      ? row('Trunk', beside(phase.trunkBytes / time.dense, machine.memoryBytesPerSecond, byteRate))
      : row(
          'Products',
          usedGpu(phase) ? flopRate(flops) : beside(flops, machine.flopsPerSecond, flopRate),
        ),
    ...(expertHits + expertReads > 0 ? [row('Experts', experts.join(', '))] : []),
    row('Time', shares.join(', ')),
    ...(usedGpu(phase) ? [row('GPU', describeGpu(phase)), row('', describeGpuSteps(phase))] : []),
  ];
}

/** The drafter's makers give these for questions. Figures far below them point to a wrong tap. */
const PUBLISHED_PERCENTS = [71, 48, 33, 23, 17, 12, 9, 7];

function describeDrafts({ tokensPerStep, positions }: DraftAcceptance): string[] {
  const line = (cells: string[]): string => cells.map((cell) => cell.padStart(5)).join('');
  return [
    `Drafts: ${tokensPerStep.toFixed(2)} tokens a step`,
    row('Position', line(positions.map((_, index) => `${index + 1}`))),
    row('Accepted', line(positions.map(({ accepted, checked }) => percent(accepted, checked)))),
    row('Published', line(PUBLISHED_PERCENTS.map((share) => `${share}%`))),
  ];
}

export function describeBench({ machine, phases, drafts, peakResidentBytes }: BenchReport): string {
  return [
    `${machine.processor}, ${machine.threads} threads, ${machine.instructionSet.toUpperCase()}`,
    row('Drives', machine.driveBytesPerSecond.map(byteRate).join(' + ')),
    row('Peak memory', prettyBytes(peakResidentBytes)),
    ...phases.flatMap((phase) => describePhase(phase, machine)),
    ...(drafts ? describeDrafts(drafts) : []),
  ].join('\n');
}
