import prettyBytes from 'pretty-bytes';
import { z } from 'zod';
import type { CatalogueId } from './catalogue';
import { call } from './contract';
import type { Bottleneck } from './engine';
import { MAX_DRIVES } from './models';

/** What a plan's figures are for. */
export const PAGE_TOKENS = 512;
export const NIGHT = { hours: 8, promptTokens: 3000, outputTokens: 800 };

export const PLAN_LIMITS = {
  memoryBytes: { min: 1e9, max: 16e12 },
  bytesPerSecond: { min: 1e6, max: 1e12 },
};

export const CHIP_NAMES = { this: "this computer's chip", 'm5-max': "an M5 Max's GPU" };

const within = ({ min, max }: { min: number; max: number }): z.ZodNumber =>
  z.number().min(min).max(max);

const hardware = z.object({
  chip: z.enum(['this', 'm5-max']),
  /** As computers are sold: 128e9 stands for one with 128 GiB. */
  memoryBytes: within(PLAN_LIMITS.memoryBytes),
  /** Each drive's reads, in bytes a second. */
  driveSpeeds: z.array(within(PLAN_LIMITS.bytesPerSecond)).min(1).max(MAX_DRIVES),
});
export type Hardware = z.infer<typeof hardware>;

export interface OwnHardware extends Hardware {
  /** No model is installed, so no drive has been measured. */
  drivesAssumed: boolean;
}

export function describeHardware(
  { chip, memoryBytes, driveSpeeds }: Hardware,
  drivesAssumed: boolean,
): string {
  const speeds = driveSpeeds.map((speed) => `${prettyBytes(speed)}/s`).join(' + ');
  const drives = driveSpeeds.length > 1 ? 'drives' : `${drivesAssumed ? 'an assumed' : 'a'} drive`;
  return `${CHIP_NAMES[chip]}, ${prettyBytes(memoryBytes)} of memory and ${drives} of ${speeds}`;
}

export interface Outlook {
  tokensPerSecond: number;
  bottleneck: Bottleneck;
  /** From sending a page to the answer's first token. */
  secondsToReadPage: number;
  secondsToWritePage: number;
  /** Null if such a file does not fit the model's context, or the memory. */
  filesPerNight: number | null;
}

export interface HardwarePlan extends Outlook {
  title: string;
  hardware: Hardware;
  drivesAssumed: boolean;
  /** The part of the memory that the app would take. */
  budgetBytes: number;
  /** Of the model over all drives, as released. */
  spaceBytes: number;
  /** With one more drive like the slowest. Null if there can be no more. */
  oneMoreDrive: (Outlook & { bytesPerSecond: number }) | null;
}

export interface CatalogueSpeeds {
  hardware: OwnHardware;
  /** Null for a model that needs more memory. */
  tokensPerSecond: Record<CatalogueId, number | null>;
}

/** These are projections from the cost model. They read no weights, and need no network. */
export const planningCalls = {
  'planning.catalogue': call(z.void()).returns<CatalogueSpeeds>(),
  /** `model` is in the catalogue, or installed. Hardware that is left out is this computer's. */
  'planning.project': call(
    hardware.partial().extend({
      model: z.string().min(1),
      /** Adds Kimi K3's drafter, at its published acceptance. */
      drafter: z.boolean().optional(),
    }),
  ).returns<HardwarePlan>(),
};
