import prettyBytes from 'pretty-bytes';
import { sum } from '../base/numbers';
import type { EngineSnapshot } from '../engine/snapshot';
import { type DriveSample, type Sample } from './sample';

/** A drive is the bottleneck if this share of the waits end on it, and it is this much busier. */
const STRAGGLER_WAIT_SHARE = 0.5;
const STRAGGLER_BUSY_RATIO = 1.25;

const COMPUTE_NAMES = { dense: 'the trunk', experts: 'experts', attention: 'attention' };

function percent(fraction: number): string {
  return `${Math.round(fraction * 100)}%`;
}

function findStraggler(drives: DriveSample[]): DriveSample | undefined {
  const [worst, ...others] = drives
    .filter(({ absent }) => !absent)
    .toSorted((a, b) => b.work.waitedSeconds - a.work.waitedSeconds);
  if (!worst || others.length === 0) return undefined;
  const waited = sum(drives.map(({ work }) => work.waitedSeconds));
  const othersBusy = sum(others.map(({ work }) => work.busySeconds)) / others.length;
  const holdsUp =
    worst.work.waitedSeconds > STRAGGLER_WAIT_SHARE * waited &&
    worst.work.busySeconds > STRAGGLER_BUSY_RATIO * othersBusy;
  return holdsUp ? worst : undefined;
}

function describeWaiting({ drives, spent }: Sample, share: string, streamedTrunk: number): string {
  const straggler = findStraggler(drives);
  if (straggler) {
    const rate = prettyBytes(Math.round(straggler.work.bytesRead / straggler.work.busySeconds));
    const ceiling = prettyBytes(Math.round(straggler.ceiling));
    return `${straggler.folder} holds up the other drives: it reads at ${rate}/s, against a measured ${ceiling}/s.`;
  }
  if (spent.expertWait >= spent.trunkWait) {
    const subject = drives.length === 1 ? 'The drive is' : 'The drives are';
    return `${subject} the limit: ${share} of the time goes to waiting for reads.`;
  }
  if (streamedTrunk === 0) return 'The model’s trunk is being read into memory.';
  return `Memory is the limit: ${prettyBytes(streamedTrunk)} of the trunk is read again on every step.`;
}

function describeWork(recent: Sample, streamedTrunk: number): string {
  const { spent } = recent;
  const total = sum(Object.values(spent));
  if (total === 0) return 'The first step is under way.';
  const waiting = (spent.expertWait + spent.trunkWait) / total;
  if (waiting >= 0.5) return describeWaiting(recent, percent(waiting), streamedTrunk);
  const parts = Object.keys(COMPUTE_NAMES) as (keyof typeof COMPUTE_NAMES)[];
  const largest = parts.reduce((a, b) => (spent[b] > spent[a] ? b : a));
  return `The processor is the limit: ${percent(1 - waiting)} of the time goes to computing, ${percent(spent[largest] / total)} to ${COMPUTE_NAMES[largest]}.`;
}

/** One sentence on what sets the speed now. `recent` is the last few seconds of work. */
export function describeLimit(
  { loaded, running, waiting }: EngineSnapshot,
  recent: Sample,
): string {
  const absent = recent.drives.filter((drive) => drive.absent).map(({ folder }) => folder);
  const names = new Intl.ListFormat('en').format(absent);
  const absence = `${names} ${absent.length === 1 ? 'is' : 'are'} absent`;
  const stalled = loaded?.counters.suspended || (running === 0 && waiting > 0);
  if (stalled && absent.length > 0) return `Work is paused: ${absence}.`;
  if (running > 0 && loaded) return describeWork(recent, loaded.memory.streamedTrunk);
  if (running + waiting > 0) return 'Work is waiting to start.';
  if (absent.length > 0) return `Nothing is running, and ${absence}.`;
  return loaded ? 'Nothing is running.' : 'Nothing is running, and no model is loaded.';
}
