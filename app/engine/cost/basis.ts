import { sum } from '../../base/numbers';
import type { GpuRoom } from '../../gpu/room';
import type { DriveSpeed, ModelShape } from '../../protocol/engine';
import {
  machineFigures,
  type Device,
  type GpuMeasurements,
  type MachineFigures,
} from '../../protocol/gpu';
import type { Allowance } from '../memory/plan';
import { defaultRouting, type Routing } from './routing';

/** Everything that a projection rests on. */
export interface CostBasis {
  shape: ModelShape;
  machine: MachineFigures;
  routing: Routing;
  /** How often one of the drafter's tokens is right, if those before it are. */
  draftRate: number;
  drives: DriveSpeed[];
  allowance: Allowance;
  calibrated: boolean;
}

/**
 * How often one of the drafter's tokens is assumed to be right, if those before it are. A block of
 * eight then keeps 3.2 tokens a step, which is the published figure for questions.
 */
export const PUBLISHED_DRAFT_RATE = 0.7;

/** A first guess, until steps have been timed: a recent core, and a bus that a few of them fill. */
export function assumedMachine(threads: number): MachineFigures {
  const [perCore, bus] = process.arch === 'arm64' ? [25e9, 200e9] : [14e9, 60e9];
  return {
    flopsPerSecond: threads * 60e9,
    expertFlopsPerSecond: threads * 60e9,
    memoryBytesPerSecond: Math.min(threads * perCore, bus),
    expertBytesPerSecond: Math.min(threads * 6e9, bus),
    attentionFlopsPerSecond: threads * 25e9,
    recurrenceFlopsPerSecond: threads * 25e9,
  };
}

/** From the GPU's test, for steps on the GPU if it has `room` for them, or else on the CPU. */
export function testedMachine(
  { speeds, threads: testedThreads }: GpuMeasurements,
  threads: number,
  room: GpuRoom | null,
): MachineFigures {
  const [wanted, tested] = [assumedMachine(threads), assumedMachine(testedThreads)];
  const cpu = { ...speeds.cpu };
  for (const figure of machineFigures.keyof().options)
    cpu[figure] *= wanted[figure] / tested[figure];
  if (!room) return cpu;
  // A trunk that has to be unpacked for the GPU takes a few rows faster on the CPU.
  const { memoryBytesPerSecond } = room.keepsWholeTrunk ? speeds.gpu : cpu;
  return { ...speeds.gpu, memoryBytesPerSecond };
}

/**
 * An M5 Max's figures. They are assumptions, not measurements. The CPU has 18 cores at the rates of
 * `assumedMachine`, and about half the rated bandwidth. The GPU leaves the trunk of a single row to
 * the CPU. docs/performance.md gives the reasons for its other rates.
 */
const M5_MAX: Record<Device, MachineFigures> = {
  cpu: {
    flopsPerSecond: 1080e9,
    expertFlopsPerSecond: 1080e9,
    memoryBytesPerSecond: 300e9,
    expertBytesPerSecond: 108e9,
    attentionFlopsPerSecond: 450e9,
    recurrenceFlopsPerSecond: 450e9,
  },
  gpu: {
    flopsPerSecond: 25e12,
    expertFlopsPerSecond: 15e12,
    memoryBytesPerSecond: 300e9,
    expertBytesPerSecond: 300e9,
    attentionFlopsPerSecond: 5e12,
    recurrenceFlopsPerSecond: 0.5e12,
  },
};
const M5_MAX_GPU_BUFFER_BYTES = 2 ** 31;

/** An M5 Max with 128 GB and four striped drives. */
export function referenceMac(shape: ModelShape, device: Device = 'cpu'): CostBasis {
  const speeds = { internal: 13.6e9, 'SSD 1': 7.1e9, 'SSD 2': 7.1e9, 'SSD 3': 5.7e9 };
  const total = sum(Object.values(speeds));
  const allowance = { budget: 112e9, base: 0.6e9, expertCacheLimit: Infinity };
  const withGpu = {
    ...allowance,
    base: allowance.base + M5_MAX_GPU_BUFFER_BYTES,
    gpu: { sequencesAndWorkBytes: Infinity, workBytes: Infinity },
  };
  return {
    shape,
    machine: M5_MAX[device],
    routing: defaultRouting,
    draftRate: PUBLISHED_DRAFT_RATE,
    drives: Object.entries(speeds).map(([folder, bytesPerSecond]) => ({
      folder,
      bytesPerSecond,
      share: bytesPerSecond / total,
    })),
    allowance: device === 'gpu' ? withGpu : allowance,
    calibrated: false,
  };
}
