import { z } from 'zod';
import { call } from './contract';

/** How far back each range reaches, and how much time one of its points sums. */
export const RANGES = {
  minute: { seconds: 60, pointSeconds: 1 },
  tenMinutes: { seconds: 600, pointSeconds: 5 },
  hour: { seconds: 3600, pointSeconds: 30 },
  night: { seconds: 43_200, pointSeconds: 300 },
};
export type Range = keyof typeof RANGES;

export type MemoryUse = 'trunk' | 'expertCache' | 'sequences' | 'work';
export type TimeUse = 'dense' | 'experts' | 'attention' | 'expertWait' | 'trunkWait' | 'other';

export interface DrivePoint {
  folder: string;
  absent: boolean;
  /** Bytes a second, as measured when the drive joined. */
  ceiling: number;
  bytesRead: number;
  /** Null while the drive is absent. */
  bytesPerSecond: number | null;
  /** The mean of its reads; null if there were none. */
  latencySeconds: number | null;
}

/** What the engine did over a stretch of time. */
export interface Point {
  /** When the stretch ended, in milliseconds since 1970. */
  time: number;
  seconds: number;
  drives: DrivePoint[];
  generatedTokens: number;
  promptTokens: number;
  /** Tokens a second; null until the step that was running has ended. */
  decodeRate: number | null;
  promptRate: number | null;
  /** What a step kept for each request that was writing; null if none was. */
  tokensPerStep: number | null;
  /** The part of the experts needed that were in the cache; null if none were needed. */
  hitRate: number | null;
  /** Bytes, at the end of the stretch. */
  memory: Record<MemoryUse, number>;
  /** Seconds. */
  spent: Record<TimeUse, number>;
}

export interface MonitorView {
  /** The model that is loaded. */
  model: string | null;
  memoryBudget: number | null;
  /** One sentence. */
  limit: string;
  /** The last few seconds. */
  now: Point;
  points: Point[];
  /** All the points together. */
  total: Point;
}

const range = z.enum(Object.keys(RANGES) as Range[]);

export const monitorCalls = {
  'monitor.view': call(z.object({ range })).returns<MonitorView>(),
  'monitor.export': call(z.object({ range, path: z.string().startsWith('/') })).returns(),
};
