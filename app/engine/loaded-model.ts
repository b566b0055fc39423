import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { OpenModel } from '../models/model-users';
import type { ModelsService } from '../models/service';
import type { ModelShape } from '../protocol/engine';
import type { Trunk } from '../protocol/gpu';
import type { ModelInfo } from '../protocol/models';
import { modelShape } from '../checkpoint/shape';
import {
  native,
  type Draft,
  type DraftEntry,
  type DriveCounters,
  type DriveLocation,
  type EngineOptions,
  type NativeEngine,
  type StepEntry,
  type WeightBudget,
} from '../addon';
import { sumBy } from '../base/numbers';

const WATCH_MS = 250;

export interface StepListener {
  onLayer?: (done: number) => void;
  /** Names the drive that the step waits for, and is called with null when it goes on. */
  onWaiting: (folder: string | null) => void;
}

/** A native engine on an installed model, kept told of where its drives are. */
export class LoadedModel {
  readonly engine: NativeEngine;
  readonly shape: ModelShape;
  readonly drives: DriveLocation[];
  readonly trunk: Trunk;
  /** The folder of the drive that the running step waits for. */
  awaitedDrive: string | null = null;

  private readonly watcher: NodeJS.Timeout;
  private listener: StepListener | null = null;
  private weights: WeightBudget | null = null;
  private threads: number;
  private sequences = 0;
  /** By drive, as far as they have been reported. */
  private readonly damagedChunks: number[] = [];

  /** Reads no weights yet. `onRevoke` must end with the model closed. */
  static async open(
    models: ModelsService,
    name: string,
    options: EngineOptions,
    onRevoke: () => Promise<void>,
  ): Promise<LoadedModel> {
    const early = new Map<number, string | null>();
    let onDrive = (drive: number, folder: string | null): void => void early.set(drive, folder);
    const opened = await models.open(name, { onDrive: (...move) => onDrive(...move), onRevoke });
    try {
      const model = new LoadedModel(models.get(name), opened, options);
      onDrive = (drive, folder) => model.moveDrive(drive, folder);
      for (const [drive, folder] of early) onDrive(drive, folder);
      return model;
    } catch (error) {
      opened.close();
      throw error;
    }
  }

  private constructor(
    readonly info: ModelInfo,
    private readonly opened: OpenModel,
    options: EngineOptions,
  ) {
    const { layout } = opened;
    this.engine = new (native().Engine)(layout, options);
    this.shape = modelShape(layout.architecture, this.engine.weightSizes, layout.drafter);
    this.drives = layout.drives;
    this.trunk = options.roundTrunk ? '8-bit' : 'exact';
    this.threads = options.threads;
    this.watcher = setInterval(() => this.watchDrives(), WATCH_MS).unref();
  }

  is(name: string, trunk: Trunk | undefined): boolean {
    return name === this.info.name && trunk === this.trunk;
  }

  newSequenceId(): number {
    return this.sequences++;
  }

  mappedBytes(): number {
    return sumBy(Object.values(this.engine.counters().memory), (bytes) => bytes);
  }

  async setWeights(weights: WeightBudget): Promise<void> {
    if (!isDeepStrictEqual(weights, this.weights)) await this.engine.setBudget(weights);
    this.weights = weights;
  }

  async setThreads(threads: number): Promise<void> {
    if (threads !== this.threads) await this.engine.setThreads(threads);
    this.threads = threads;
  }

  capDrives(caps: readonly number[] = []): void {
    for (const drive of this.drives.keys()) this.engine.capDrive(drive, caps[drive] ?? 0);
  }

  step(entries: StepEntry[], listener: StepListener): Promise<(Float32Array | null)[]> {
    const onLayer = (done: number): void => {
      if (this.listener !== listener) return;
      this.setAwaited(null);
      listener.onLayer?.(done);
    };
    return this.watch(listener, this.engine.step(entries, onLayer));
  }

  draft(entries: DraftEntry[], rows: number, listener: StepListener): Promise<Draft[]> {
    return this.watch(listener, this.engine.draft(entries, rows));
  }

  async close(): Promise<void> {
    clearInterval(this.watcher);
    this.opened.close();
    await this.engine.close();
  }

  private async watch<Result>(listener: StepListener, work: Promise<Result>): Promise<Result> {
    this.listener = listener;
    try {
      return await work;
    } finally {
      this.reportDamage(this.engine.counters().drives);
      this.setAwaited(null);
      this.listener = null;
    }
  }

  private moveDrive(drive: number, folder: string | null): void {
    if (folder !== null) this.drives[drive]!.folder = folder;
    this.engine.setDrive(drive, folder);
  }

  private watchDrives(): void {
    const { suspended, drives } = this.engine.counters();
    this.reportDamage(drives);
    // A drive may have gone and come back so quickly that only the engine noticed.
    for (const [index, { folder, marker }] of this.drives.entries()) {
      if (drives[index]!.absent && existsSync(join(folder, marker))) this.moveDrive(index, folder);
    }
    const absent = this.info.drives[drives.findIndex((drive) => drive.absent)];
    this.setAwaited(suspended && absent ? absent.folder : null);
  }

  private reportDamage(drives: DriveCounters[]): void {
    for (const [drive, { damagedChunks }] of drives.entries()) {
      const fresh = damagedChunks - (this.damagedChunks[drive] ?? 0);
      this.damagedChunks[drive] = damagedChunks;
      if (fresh > 0) this.opened.reportDamage(drive, fresh);
    }
  }

  private setAwaited(folder: string | null): void {
    if (folder === this.awaitedDrive) return;
    this.awaitedDrive = folder;
    this.listener?.onWaiting(folder);
  }
}
