import { apiCalls, type ApiEvents } from './api';
import { batchCalls, type BatchEvents } from './batch';
import { benchCalls } from './bench';
import { chatCalls, type ChatEvents } from './chat';
import { collectionsCalls, type CollectionsEvents } from './collections';
import { drivesCalls, type DrivesEvents } from './drives';
import { embeddingCalls, type EmbeddingEvents } from './embedding';
import { engineCalls } from './engine';
import { gpuCalls, type GpuEvents } from './gpu';
import { modelsCalls, type ModelsEvents } from './models';
import { monitorCalls } from './monitor';
import { studyCalls } from './study';
import { planningCalls } from './planning';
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
  ...embeddingCalls,
  ...collectionsCalls,
  ...studyCalls,
  ...chatCalls,
  ...batchCalls,
  ...apiCalls,
  ...benchCalls,
  ...planningCalls,
};

export type AllCalls = typeof calls;
export type CallName = keyof AllCalls;

/** Everything the services announce, by name, with its payload. */
export type Events = SystemEvents &
  ModelsEvents &
  DrivesEvents &
  GpuEvents &
  EmbeddingEvents &
  CollectionsEvents &
  ChatEvents &
  BatchEvents &
  ApiEvents;
export type EventName = keyof Events;
