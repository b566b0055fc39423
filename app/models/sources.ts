import { isDeepStrictEqual } from 'node:util';
import { openHubSource } from '../download/hub-source';
import type { ModelSource } from '../protocol/models';
import { drafterLayer } from '../store/manifest';
import type { OpenLayerSource } from '../store/recovery';
import type { Store } from '../store/store';
import { Checkpoint } from '../checkpoint/checkpoint';
import { DrafterCheckpoint, requireTakesDrafter, type DrafterTarget } from '../checkpoint/drafter';
import { openFolderSource } from '../checkpoint/folder-source';
import { inspect, type Inspection } from '../checkpoint/inspection';
import type { CheckpointSource } from '../checkpoint/source';

export type OpenCheckpoint = () => Promise<Checkpoint>;

interface PreparedSource {
  origin: ModelSource;
  inspect: () => Promise<Inspection>;
}

/** Opens only if it is asked to, and keeps the result once that has succeeded. */
function once<Opened>(open: () => Promise<Opened>): () => Promise<Opened> {
  let opened: Promise<Opened> | undefined;
  return () => {
    opened ??= open();
    opened.catch(() => (opened = undefined));
    return opened;
  };
}

/** Opens checkpoints, and remembers the last inspection: Kimi K3's takes 140 MB from the Hub. */
export class Sources {
  private last: { asked: ModelSource; inspection: Inspection } | undefined;
  private lastDrafter:
    { asked: ModelSource; target: Inspection; drafter: DrafterCheckpoint } | undefined;

  constructor(private readonly hubToken: () => string | undefined) {}

  async inspect(source: ModelSource, signal: AbortSignal): Promise<Inspection> {
    const inspection = await inspect(await this.open(source, signal), signal);
    this.last = { asked: source, inspection };
    return inspection;
  }

  /** For plans, which the wizard asks for again with every change. */
  async recall(source: ModelSource, signal: AbortSignal): Promise<Inspection> {
    return this.remembered(source) ?? this.inspect(source, signal);
  }

  /** For an install, which needs no inspection if it only goes on with an earlier one. */
  async prepare(source: ModelSource, signal: AbortSignal): Promise<PreparedSource> {
    // A folder is quick to read, and may have changed since it was inspected.
    const known = source.kind === 'hub' ? this.remembered(source) : undefined;
    const opened = known?.checkpoint.source ?? (await this.open(source, signal));
    return { origin: opened.origin, inspect: async () => known ?? inspect(opened, signal) };
  }

  lazily(source: ModelSource, signal: AbortSignal): OpenCheckpoint {
    return once(async () => Checkpoint.open(await this.open(source, signal), signal));
  }

  async openDrafter(
    source: ModelSource,
    signal: AbortSignal,
    target?: DrafterTarget,
  ): Promise<DrafterCheckpoint> {
    return DrafterCheckpoint.open(await this.open(source, signal), signal, target);
  }

  /** For a model that is yet to be installed. Each change of its plan asks again. */
  async drafterFor(
    target: Inspection,
    source: ModelSource | undefined,
    signal: AbortSignal,
  ): Promise<DrafterCheckpoint | undefined> {
    if (!source) return undefined;
    const last = this.lastDrafter;
    if (last?.target === target && isDeepStrictEqual(last.asked, source)) return last.drafter;
    const name = target.info.suggestedName;
    const { architecture, modelType } = target.checkpoint.config;
    requireTakesDrafter(name, { family: architecture.family, modelType });
    const drafter = await this.openDrafter(source, signal, {
      name,
      architecture,
    });
    this.lastDrafter = { asked: source, target, drafter };
    return drafter;
  }

  /** The model's own layers come from `openCheckpoint`, and its drafter from where it came. */
  byLayer(store: Store, openCheckpoint: OpenCheckpoint, signal: AbortSignal): OpenLayerSource {
    const openDrafter = once(() => this.openDrafter(store.manifest.drafter!.source, signal));
    return (layer) => (layer === drafterLayer(store.manifest) ? openDrafter() : openCheckpoint());
  }

  private remembered(source: ModelSource): Inspection | undefined {
    const names = [this.last?.asked, this.last?.inspection.info.source];
    return names.some((name) => isDeepStrictEqual(name, source))
      ? this.last?.inspection
      : undefined;
  }

  private open(source: ModelSource, signal: AbortSignal): Promise<CheckpointSource> {
    return source.kind === 'hub'
      ? openHubSource(source, signal, this.hubToken)
      : openFolderSource(source.folder);
  }
}
