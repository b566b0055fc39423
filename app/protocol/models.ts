import { z } from 'zod';
import { call } from './contract';
import type { DamageReport, RepairReport } from './damage';
import type { ModelShape } from './engine';

/** A small chat MoE, for seeing the app work before a 1.56 TB download. */
export const STARTER_MODEL = 'ibm-granite/granite-3.1-1b-a400m-instruct';
export const KIMI_K3 = 'moonshotai/Kimi-K3';
export const KIMI_K3_DRAFTER = 'RedHatAI/Kimi-K3-speculator.dspark';

/** Models that share one forward pass. Each has a file in `checkpoint/families/`. */
export const FAMILY_NAMES = ['kimi-k3', 'deepseek-v4', 'decoder'] as const;
export type FamilyName = (typeof FAMILY_NAMES)[number];

export const MAX_DRIVES = 16;

/** Two names with the same key name one model. */
export function modelKey(name: string): string {
  return name.normalize().toLowerCase();
}

export const modelSource = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('folder'), folder: z.string().min(1) }),
  z.object({
    kind: z.literal('hub'),
    repository: z.string().min(1),
    revision: z.string().min(1).optional(),
  }),
]);
export type ModelSource = z.infer<typeof modelSource>;

const driveChoice = z.object({
  /** An existing folder, by absolute path. For a drive the model is on, its `DriveInfo.folder`. */
  folder: z.string().min(1),
  /** Measured if left out. */
  bytesPerSecond: z.number().positive().optional(),
  /** The most the model may take here. Left out, a drive keeps its cap; null lifts it. */
  capBytes: z.number().nonnegative().nullish(),
  /** Start anew in the folder of a missing drive, which is otherwise never written to. */
  replacesMissing: z.boolean().optional(),
});
export type DriveChoice = z.infer<typeof driveChoice>;

/** The sizes that decide a model's speed. */
export interface WeightSummary {
  /** As released. BF16 matrices take about three quarters of this once packed. */
  trunkBytes: number;
  /** The part of the trunk that is read a row at a time. */
  embeddingBytes: number;
  /** Of one expert; 0 for a dense model. */
  expertBytes: number;
  moeLayers: number;
  experts: number;
  chosenExperts: number;
}

export function releasedBytes(weights: WeightSummary): number {
  return weights.trunkBytes + weights.moeLayers * weights.experts * weights.expertBytes;
}

export interface SourceInfo {
  /** With a Hub revision pinned to its commit. */
  source: ModelSource;
  suggestedName: string;
  /** The config's `model_type`. */
  modelType: string;
  layers: number;
  contextLength: number;
  /** Of the shards that are needed. */
  downloadBytes: number;
  license: { name: string | null; text: string | null };
  weights: WeightSummary;
  /** It can have a drafter of its own. */
  takesDrafter: boolean;
  /** What the user should know before installing it, though it can be installed. */
  warnings: string[];
}

export interface PlannedDrive {
  folder: string;
  bytesPerSecond: number;
  /** The lesser of the cap and the free space. */
  availableBytes: number;
  /** At most this stays on the drive; packing saves a little. */
  bytes: number;
  /** With the shards or the layer in transit. */
  peakBytes: number;
  /** The part of the model that it holds. */
  share: number;
  /** The part of each read that this drive serves. */
  readShare: number;
}

export interface StorePlan {
  drives: PlannedDrive[];
  bytes: number;
  peakBytes: number;
  /** 0 if it fits. Otherwise `drives` shows the plan as if space were no limit. */
  shortfallBytes: number;
  /** The largest `copies` that fits; below 1 if the model does not. */
  maxCopies: number;
  survivesLostDrive: boolean;
  /** What the drives deliver together under this placement. */
  bytesPerSecond: number;
}

export interface DriveInfo {
  id: string;
  /** The folder that the user chose, where it was last seen. */
  folder: string;
  /** The model's own folder inside it. */
  storeFolder: string;
  present: boolean;
  /** Its baseline, measured when it joined. */
  bytesPerSecond: number;
  bytes: number;
  /** The most that the model may take here. */
  capBytes?: number;
  /** The part of the model that it holds: 1 is a full mirror. */
  share: number;
  /** A move is emptying it. */
  retiring: boolean;
  /** The move does not wait for it, and leaves its files on it unless it is back in time. */
  givenUp: boolean;
}

export interface TaskProgress {
  kind: 'install' | 'move' | 'rewrite' | 'drafter' | 'verify' | 'repair';
  /** `waiting` is for a missing drive, the network or an answer, and ends by itself. */
  state: 'running' | 'paused' | 'waiting' | 'failed';
  doneBytes: number;
  totalBytes: number;
  bytesPerSecond: number;
  secondsLeft: number | null;
  /** 0 is no cap. */
  maxBytesPerSecond: number;
  /** Why it waits or failed. */
  message: string | null;
}

/** A model's own drafter, which reads its hidden states and is stored with it. */
export interface DrafterInfo {
  source: ModelSource;
  /** Identifies its weights and config. The model's own revision does not depend on it. */
  revision: string;
  /** Of one copy, as stored. */
  bytes: number;
}

export interface ModelInfo {
  name: string;
  /** A model can be opened while it is `available`, unless it is installing. */
  status: 'installing' | 'moving' | 'ready';
  /** The present drives hold every chunk. */
  available: boolean;
  source: ModelSource;
  /** Identifies the weights: the same for every install of them. Keys saved states. */
  revision: string;
  family: FamilyName;
  /** It is offered as a drafter for larger models. */
  canDraft: boolean;
  /** It can have a drafter of its own. */
  takesDrafter: boolean;
  drafter: DrafterInfo | null;
  /** Where the drafter that is being added comes from. */
  addingDrafter: ModelSource | null;
  modelType: string;
  layers: number;
  vocabulary: number;
  contextLength: number;
  stopIds: number[];
  /** Without one it takes token ids only. */
  hasTokenizer: boolean;
  weights: WeightSummary;
  copies: number;
  /** In the order of the engine's drive indices. */
  drives: DriveInfo[];
  task: TaskProgress | null;
  canCancelMove: boolean;
  /** Those whose experts the CPU has to reorder for the GPU, as the first release stored them. */
  layersToRewrite: number;
  /** What the last check left, and what has been met since. */
  damage: DamageReport | null;
}

/** A model whose record in the data folder can't be read. Its drives may well be sound. */
export interface UnreadableModel {
  name: string;
  message: string;
}

export interface Removal {
  /** The folders of missing drives, whose files could not be deleted. */
  leftBehind: string[];
  /** The model was unreadable, so its drives are unknown and nothing on them was deleted. */
  onlyForgotten?: boolean;
}

const named = z.object({ name: z.string().min(1) });
const arrangement = {
  drives: z.array(driveChoice).max(MAX_DRIVES),
  /** 1 is plain stripes, 2 survives a lost drive, the number of drives is full mirrors. */
  copies: z.number().min(1).max(MAX_DRIVES).default(1),
};
/** A `drafter` is checked with the model, and added once that is whole. */
const sources = { source: modelSource, drafter: modelSource.optional() };
const speedCap = z.number().nonnegative();

export const modelsCalls = {
  'models.list': call(z.object({})).returns<ModelInfo[]>(),
  'models.unreadable': call(z.object({})).returns<UnreadableModel[]>(),
  'models.get': call(named).returns<ModelInfo>(),
  /** Reads the config and every shard's header, and rejects what could not be installed. */
  'models.inspect': call(z.object({ source: modelSource })).returns<
    SourceInfo & { shape: ModelShape }
  >(),
  /** Quick once the source has been inspected and the speeds are given. Reports its warnings. */
  'models.plan': call(z.object({ ...sources, ...arrangement })).returns<StorePlan, string[]>(),
  /**
   * Resolves once the install is under way in the background. With no drives it goes into the
   * data folder. The same name and source again resumes it. A new one first reports the source's warnings.
   */
  'models.install': call(
    z.object({
      ...sources,
      name: z.string().optional(),
      ...arrangement,
      maxBytesPerSecond: speedCap.default(0),
    }),
  ).returns<ModelInfo, string[]>(),
  /** Follows the work that goes on in the background to its end. Rejects if it fails or is paused. */
  'models.wait': call(named).returns<ModelInfo, TaskProgress>(),
  'models.pause': call(named).returns(),
  /** `source` says where the checkpoint, or the drafter that is being added, is now. */
  'models.resume': call(named.extend({ source: modelSource.optional() })).returns(),
  'models.capSpeed': call(named.extend({ maxBytesPerSecond: speedCap })).returns(),

  'models.planMove': call(named.extend(arrangement)).returns<StorePlan>(),
  /**
   * Spreads the model over exactly these drives, in the background: list one more to add it,
   * one fewer to retire it, or both to replace it. Only what no drive holds is fetched again.
   * It takes the place of an unfinished move, and an unfinished install goes on after it.
   */
  'models.move': call(
    named.extend({
      ...arrangement,
      /** The folders of drives that went missing while they were retiring, and are not to be waited for. */
      giveUp: z.array(z.string()).optional(),
      maxBytesPerSecond: speedCap.optional(),
    }),
  ).returns<ModelInfo>(),
  /** Goes back to the drives from before the move, in the background. */
  'models.cancelMove': call(named).returns(),
  /** Stores the experts as the GPU reads them, in the background. The revision stays the same. */
  'models.rewrite': call(
    named.extend({ maxBytesPerSecond: speedCap.optional() }),
  ).returns<ModelInfo>(),
  /** Leaves each layer as it is now. */
  'models.cancelRewrite': call(named).returns(),
  /** Adds the model's own drafter in the background, or replaces it. The model stays usable. */
  'models.installDrafter': call(
    named.extend({ source: modelSource, maxBytesPerSecond: speedCap.optional() }),
  ).returns<ModelInfo>(),
  /** Gives up a drafter that is being added. */
  'models.cancelDrafter': call(named).returns(),
  'models.removeDrafter': call(named).returns(),
  'models.verify': call(named).returns<DamageReport, TaskProgress>(),
  /** `source` says where the checkpoint is now, if it has moved. */
  'models.repair': call(named.extend({ source: modelSource.optional() })).returns<
    RepairReport,
    TaskProgress
  >(),
  /** Registers the models found in these folders, or puts a known one on them. */
  'models.adopt': call(
    z.object({ folders: z.array(z.string().min(1)).min(1).max(MAX_DRIVES) }),
  ).returns<ModelInfo[]>(),
  /** Rejects a folder that does not hold this drive. */
  'models.locate': call(named.extend({ driveId: z.string(), folder: z.string().min(1) })).returns(),
  'models.remove': call(named).returns<Removal>(),
};

export interface ModelsEvents {
  /** The whole list, on any change, and a few times a second while a task runs. */
  'models.changed': ModelInfo[];
  /** Damage was met in passing, or mending it has ended. */
  'models.damage': { name: string; message: string };
}
