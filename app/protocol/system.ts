import { z } from 'zod';
import { call } from './contract';
import { device, trunk } from './gpu';

const settingsSchema = z.strictObject({
  /** The engine process's peak resident size. */
  memoryBytes: z.int().positive(),
  threads: z.int().min(1).max(1024),
  /** For new chats and jobs. Without a usable GPU they run on the CPU. */
  device,
  trunk,
  /** The most that conversations' saved states may take on disk. */
  savedStateBytes: z.int().nonnegative(),
  /** The model is unloaded after this long without work; 0 keeps it loaded. */
  idleUnloadMinutes: z.number().min(0).max(10_080),
  /** The installed model that drafts tokens for larger ones. */
  drafter: z.string().min(1).max(200).nullable(),
  theme: z.enum(['system', 'light', 'dark']),
});
export type Settings = z.infer<typeof settingsSchema>;

export interface Machine {
  memoryBytes: number;
  cores: number;
  home: string;
  defaults: Settings;
}

export type Screen = 'chat' | 'collections' | 'jobs' | 'drives' | 'monitor' | 'settings' | 'setup';

/** A place in the window: a screen, and perhaps the conversation, job or model it shows. */
export interface Route {
  screen: Screen;
  id?: string;
}

export interface Notice {
  title: string;
  body: string;
  /** Where a click on the notification leads. */
  route?: Route;
}

/** Work in progress. Any of it keeps the Mac awake. */
export interface ActivityState {
  label: string;
  /** From 0 to 1, or null when unknown. */
  progress: number | null;
}

export type MemoryPressure = 'normal' | 'warning' | 'critical';

export const systemCalls = {
  'system.machine': call(z.void()).returns<Machine>(),
  'system.settings': call(z.void()).returns<Settings>(),
  'system.changeSettings': call(settingsSchema.partial()).returns<Settings>(),
  'system.activities': call(z.void()).returns<ActivityState[]>(),

  // The Electron shell reports what only it can know.
  'system.reportPower': call(z.object({ onBattery: z.boolean() })).returns(),
  'system.reportSleep': call(z.object({ asleep: z.boolean() })).returns(),
  'system.setHubToken': call(z.object({ token: z.string().max(1000).nullable() })).returns(),
};

export type SystemEvents = {
  'system.settings': Settings;
  'system.activities': ActivityState[];
  'system.notice': Notice;
  /** A file that was not ours was about to be replaced. */
  'system.keptCopy': { path: string; copy: string };
  'system.power': { onBattery: boolean };
  /** True just before the Mac sleeps, false when it wakes. */
  'system.sleep': { asleep: boolean };
  /** Sent when the level changes. */
  'system.memoryPressure': { level: MemoryPressure };
};
