import { z } from 'zod';
import { call } from './contract';

export const device = z.enum(['gpu', 'cpu']);
export type Device = z.infer<typeof device>;

/** The trunk is every weight but the routed experts: as released, or rounded as it is read. */
export const trunk = z.enum(['exact', '8-bit']);
export type Trunk = z.infer<typeof trunk>;

/** The two choices that change a result. */
export const numerics = z.object({ device, trunk });
export type Numerics = z.infer<typeof numerics>;

/** Such as "GPU" or "CPU with the 8-bit trunk". */
export function describeNumerics({ device, trunk }: Numerics): string {
  return `${device.toUpperCase()}${trunk === 'exact' ? '' : ' with the 8-bit trunk'}`;
}

const rate = z.number().positive();

/** What a device reaches, with all the engine's threads. */
export const machineFigures = z.object({
  /** In products of many rows: with the trunk, and with experts. */
  flopsPerSecond: rate,
  expertFlopsPerSecond: rate,
  /** Bytes a second in a product of one row: of the trunk, and of experts. */
  memoryBytesPerSecond: rate,
  expertBytesPerSecond: rate,
  /** In attention to the cache, and in KDA. */
  attentionFlopsPerSecond: rate,
  recurrenceFlopsPerSecond: rate,
});
export type MachineFigures = z.infer<typeof machineFigures>;

/** What the GPU's test found out besides that it works. */
export interface GpuMeasurements {
  /** It works in the CPU's memory, as on a Mac. If not, it is a card. */
  sharesMemory: boolean;
  largestBufferBytes: number;
  threads: number;
  speeds: Record<Device, MachineFigures>;
}

export interface ReadyGpu {
  state: 'ready';
  name: string;
  workingSetBytes: number;
  measured?: GpuMeasurements;
}

/** `absent` is a computer or a build with no GPU to use; `failed` is a GPU that let us down. */
export type GpuStatus = ReadyGpu | { state: 'absent' | 'failed'; reason: string };

export const gpuCalls = {
  /** Tests the GPU, if that has not been done yet. */
  'gpu.status': call(z.void()).returns<GpuStatus>(),
  /** Forgets any failure and tests it again. */
  'gpu.test': call(z.void()).returns<GpuStatus>(),
};

export type GpuEvents = { 'gpu.status': GpuStatus };
