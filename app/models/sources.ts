import { isDeepStrictEqual } from 'node:util';
import { openHubSource } from '../download/hub-source';
import type { ModelSource } from '../protocol/models';
import type { OpenCheckpoint } from '../store/recovery';
import { Checkpoint } from '../checkpoint/checkpoint';
import { openFolderSource } from '../checkpoint/folder-source';
import { inspect, type Inspection } from '../checkpoint/inspection';
import type { CheckpointSource } from '../checkpoint/source';

interface PreparedSource {
  origin: ModelSource;
  inspect: () => Promise<Inspection>;
}

/** Opens checkpoints, and remembers the last inspection: Kimi K3's takes 140 MB from the Hub. */
export class Sources {
  private last: { asked: ModelSource; inspection: Inspection } | undefined;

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

  /** Opens the checkpoint only if it is asked for, and keeps it once that has succeeded. */
  lazily(source: ModelSource, signal: AbortSignal): OpenCheckpoint {
    let opened: Promise<Checkpoint> | undefined;
    return () => {
      opened ??= this.open(source, signal).then((found) => Checkpoint.open(found, signal));
      opened.catch(() => (opened = undefined));
      return opened;
    };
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
