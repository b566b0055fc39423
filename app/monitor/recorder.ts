import { sum } from '../base/numbers';
import type { Counters } from '../addon';
import type { EngineSnapshot } from '../engine/snapshot';
import type { DriveInfo } from '../protocol/models';
import type { MonitorView, Range } from '../protocol/monitor';
import { History } from './history';
import { describeLimit } from './limit';
import {
  addFields,
  emptySample,
  mergeAll,
  NO_DRIVE_WORK,
  toPoint,
  type DriveSample,
  type Sample,
} from './sample';

/** "Now" is this many of the last minute's points. */
const RECENT_POINTS = 5;

/** The loaded model's drives, in the engine's order, or those to show while none is loaded. */
export type WatchedDrive = Pick<DriveInfo, 'folder' | 'present' | 'bytesPerSecond'>;

function sampleDrives(drives: WatchedDrive[], now?: Counters, before?: Counters): DriveSample[] {
  return drives.map(({ folder, present, bytesPerSecond }, index) => {
    const total = addFields(NO_DRIVE_WORK, now?.drives[index] ?? NO_DRIVE_WORK);
    return {
      folder,
      absent: !present || Boolean(now?.drives[index]?.absent),
      ceiling: bytesPerSecond,
      work: addFields(total, before?.drives[index] ?? NO_DRIVE_WORK, -1),
    };
  });
}

function growth(now: Counters, before?: Counters): Pick<Sample, 'experts' | 'spent' | 'memory'> {
  return {
    experts: {
      hits: now.expertHits - (before?.expertHits ?? 0),
      reads: now.expertReads - (before?.expertReads ?? 0),
    },
    spent: before ? addFields(now.seconds, before.seconds, -1) : now.seconds,
    memory: now.memory,
  };
}

/** Turns the engine's running totals into history. */
export class Recorder {
  private latest: Sample;
  private uncreditedSince: number;

  constructor(
    private snapshot: EngineSnapshot,
    time: number,
    private readonly history = new History(time),
  ) {
    this.latest = emptySample(time);
    this.uncreditedSince = time;
  }

  record(snapshot: EngineSnapshot, drives: WatchedDrive[], time: number): void {
    const previous = this.snapshot;
    // With no time passed there is no rate: the growth goes to the next sample.
    if (time === this.latest.end) return;
    const start = time > this.latest.end ? this.latest.end : time - 1000;
    const now = snapshot.loaded?.counters;
    const sameLoad = previous.loaded?.load === snapshot.loaded?.load;
    const before = sameLoad ? previous.loaded?.counters : undefined;
    this.latest = {
      ...emptySample(start, time),
      ...(now && growth(now, before)),
      drives: sampleDrives(drives, now, before),
    };
    this.snapshot = snapshot;
    this.history.add(this.latest);
    this.creditTokens(previous);
  }

  view(range: Range): MonitorView {
    const { loaded } = this.snapshot;
    const samples = this.history.ranges[range];
    const timed = this.recent(({ spent }) => sum(Object.values(spent)) > 0);
    const { tokens } = this.recent((sample) => sample.tokens.seconds > 0);
    const { decoding } = this.recent((sample) => sample.decoding.steps > 0);
    return {
      model: loaded?.model ?? null,
      memoryBudget: loaded?.memory.budget ?? null,
      limit: describeLimit(this.snapshot, timed),
      now: toPoint({ ...this.recent(() => true), tokens, decoding }),
      points: samples.map(toPoint),
      total: toPoint(mergeAll(samples)),
    };
  }

  private creditTokens(previous: EngineSnapshot): void {
    const { totals, running, loaded } = this.snapshot;
    const generated = totals.generatedTokens - previous.totals.generatedTokens;
    const prompt = totals.promptTokens - previous.totals.promptTokens;
    const decoding = {
      steps: totals.runSteps - previous.totals.runSteps,
      tokens: totals.keptTokens - previous.totals.keptTokens,
    };
    const inStep = running > 0 && !loaded?.counters.suspended;
    if (inStep && generated + prompt + decoding.steps === 0) return;
    const { end } = this.latest;
    const start = Math.min(this.uncreditedSince, this.latest.start);
    const tokens = { generated, prompt, seconds: (end - start) / 1000 };
    this.history.credit({ tokens, decoding }, start, end);
    this.uncreditedSince = end;
  }

  /** The last few points that count, with only the drives in use now, as they are now. */
  private recent(counts: (sample: Sample) => boolean): Sample {
    const merged = mergeAll(this.history.ranges.minute.filter(counts).slice(-RECENT_POINTS));
    const drives = this.latest.drives.map((drive) => ({
      ...drive,
      work: merged.drives.find(({ folder }) => folder === drive.folder)?.work ?? NO_DRIVE_WORK,
    }));
    return { ...merged, drives };
  }
}
