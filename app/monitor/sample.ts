import type { DrivePoint, MemoryUse, Point, TimeUse } from '../protocol/monitor';

export interface DriveWork {
  bytesRead: number;
  reads: number;
  readSeconds: number;
  busySeconds: number;
  waitedSeconds: number;
}

export interface DriveSample {
  folder: string;
  absent: boolean;
  ceiling: number;
  work: DriveWork;
}

interface Tokens {
  generated: number;
  prompt: number;
  /** How much of the sample's time these account for: a running step has yielded none yet. */
  seconds: number;
}

/** The counters' growth between two times. It holds sums and no rates, so merging loses nothing. */
export interface Sample {
  start: number;
  end: number;
  drives: DriveSample[];
  tokens: Tokens;
  /** Steps after a prompt's, counted once for each request in them, and the tokens that they kept. */
  decoding: { steps: number; tokens: number };
  experts: { hits: number; reads: number };
  spent: Record<TimeUse, number>;
  memory: Record<MemoryUse, number>;
}

export const NO_DRIVE_WORK: DriveWork = {
  bytesRead: 0,
  reads: 0,
  readSeconds: 0,
  busySeconds: 0,
  waitedSeconds: 0,
};

export function emptySample(start: number, end = start): Sample {
  return {
    start,
    end,
    drives: [],
    tokens: { generated: 0, prompt: 0, seconds: 0 },
    decoding: { steps: 0, tokens: 0 },
    experts: { hits: 0, reads: 0 },
    spent: { dense: 0, experts: 0, attention: 0, expertWait: 0, trunkWait: 0, other: 0 },
    memory: { trunk: 0, expertCache: 0, sequences: 0, work: 0 },
  };
}

/** `base + factor × other`, for each of `base`'s fields. */
export function addFields<Key extends string>(
  base: Record<Key, number>,
  other: Record<NoInfer<Key>, number>,
  factor = 1,
): Record<Key, number> {
  const result = { ...base };
  for (const key in result) result[key] += factor * other[key];
  return result;
}

function mergeDrives(earlier: DriveSample[], later: DriveSample[]): DriveSample[] {
  const merged = new Map(earlier.map((drive) => [drive.folder, drive]));
  for (const drive of later) {
    const before = merged.get(drive.folder)?.work ?? NO_DRIVE_WORK;
    merged.set(drive.folder, { ...drive, work: addFields(before, drive.work) });
  }
  return [...merged.values()];
}

export function merge(earlier: Sample, later: Sample): Sample {
  return {
    start: earlier.start,
    end: later.end,
    drives: mergeDrives(earlier.drives, later.drives),
    tokens: addFields(earlier.tokens, later.tokens),
    decoding: addFields(earlier.decoding, later.decoding),
    experts: addFields(earlier.experts, later.experts),
    spent: addFields(earlier.spent, later.spent),
    memory: later.memory,
  };
}

export function mergeAll(samples: Sample[]): Sample {
  return samples.reduce(merge, emptySample(samples[0]?.start ?? Date.now()));
}

function ratio(amount: number, per: number): number | null {
  return per > 0 ? amount / per : null;
}

function toDrivePoint({ work, ...drive }: DriveSample, seconds: number): DrivePoint {
  return {
    ...drive,
    bytesRead: work.bytesRead,
    bytesPerSecond: drive.absent ? null : (ratio(work.bytesRead, seconds) ?? 0),
    latencySeconds: ratio(work.readSeconds, work.reads),
  };
}

export function toPoint({
  start,
  end,
  drives,
  tokens,
  decoding,
  experts,
  spent,
  memory,
}: Sample): Point {
  const seconds = (end - start) / 1000;
  return {
    time: end,
    seconds,
    drives: drives.map((drive) => toDrivePoint(drive, seconds)),
    generatedTokens: tokens.generated,
    promptTokens: tokens.prompt,
    decodeRate: ratio(tokens.generated, tokens.seconds),
    promptRate: ratio(tokens.prompt, tokens.seconds),
    tokensPerStep: ratio(decoding.tokens, decoding.steps),
    hitRate: ratio(experts.hits, experts.hits + experts.reads),
    memory,
    spent,
  };
}
