import { apiCalls, type ApiEvents } from './api';
import { batchCalls, type BatchEvents } from './batch';
import { benchCalls } from './bench';
import { chatCalls, type ChatEvents } from './chat';
import { drivesCalls, type DrivesEvents } from './drives';
import { engineCalls } from './engine';
import { gpuCalls, type GpuEvents } from './gpu';
import { modelsCalls, type ModelsEvents } from './models';
import { monitorCalls } from './monitor';
import { systemCalls, type SystemEvents } from './system';
import { generateCalls, textCalls } from './text';

/** Every request that the window, the shell and the command line can make. */
export const calls = {
  ...systemCalls,
  ...modelsCalls,
  ...drivesCalls,
  ...gpuCalls,
  ...engineCalls,
  ...monitorCalls,
  ...textCalls,
  ...generateCalls,
  ...chatCalls,
  ...batchCalls,
  ...apiCalls,
  ...benchCalls,
};

export type AllCalls = typeof calls;
export type CallName = keyof AllCalls;

/** Everything the services announce, by name, with its payload. */
export type Events = SystemEvents &
  ModelsEvents &
  DrivesEvents &
  GpuEvents &
  ChatEvents &
  BatchEvents &
  ApiEvents;
export type EventName = keyof Events;
