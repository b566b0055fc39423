import { existsSync, mkdirSync } from 'node:fs';
import { open, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { range, sum } from '../base/numbers';
import type { Checkpoint } from '../checkpoint/checkpoint';
import type { Span } from '../checkpoint/recipes';
import { readFully, seal, unseal, writeDurably } from '../base/files';
import type { StoreDrive } from './manifest';
import { deleteFiles, STAGING } from './own-files';
import type { Store } from './store';
import type { Work } from './work';

/** The most that waits on the staging drive: one shard being installed, and the next arriving. */
export function stagingBytes({ source, shardBytes }: Checkpoint): number {
  if (!source.download) return 0;
  return sum(shardBytes.toSorted((a, b) => b - a).slice(0, 2));
}

/** Runs `work` on the drive's staging folder, which is made if need be. */
export function inStaging<Result>(
  store: Store,
  drive: StoreDrive,
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  return store.write(drive, async (storeFolder) => {
    const folder = join(storeFolder, STAGING);
    if (!existsSync(folder)) mkdirSync(folder);
    return work(folder);
  });
}

/** Holds downloaded shards until they are committed, and the parts of blobs that span shards. */
export class Staging {
  private readonly drive: StoreDrive;
  private readonly closing = new AbortController();
  private readonly fetchedAgain = new Map<string, Promise<string>>();
  private ahead: Promise<string> | undefined;

  constructor(
    private readonly store: Store,
    private readonly checkpoint: Checkpoint,
    private readonly work: Work,
  ) {
    this.drive = store.drive(store.manifest.install!.stagingDrive);
  }

  /** Resolves to the shard's path, and starts on the next. Shards are asked for in order. */
  async fetch(shard: number): Promise<string> {
    const { source, shards } = this.checkpoint;
    if (source.origin.kind === 'folder') {
      this.reach(shard, 0);
      return join(source.origin.folder, shards[shard]!);
    }
    const done = range(shard).map((earlier) => `shard-${earlier}`);
    await this.inFolder((folder) => deleteFiles(folder, (name) => done.includes(name)));
    this.fetchedAgain.clear();
    const path = await (this.ahead ?? this.download(shard));
    this.ahead = shard + 1 < shards.length ? this.download(shard + 1) : undefined;
    // Its failure is reported when its turn comes.
    this.ahead?.catch(() => {});
    return path;
  }

  /** Keeps bytes of a shard for a blob that a later shard completes. */
  carry(span: Span, data: Uint8Array): Promise<void> {
    return this.inFolder((folder) => writeDurably(folder, [[this.nameOf(span), seal(data)]]));
  }

  /** A part that is damaged, or was on a drive that has been replaced, comes from its shard again. */
  async readCarried(span: Span, target: Uint8Array): Promise<void> {
    const data = await this.inFolder((folder) =>
      readFile(join(folder, this.nameOf(span))).then(unseal, () => undefined),
    );
    if (data) return target.set(data);
    const file = await open(await this.fetchAgain(span.shard));
    await readFully(file, span.shard, span.offset, target).finally(() => file.close());
  }

  dropCarried(span: Span): Promise<void> {
    return this.inFolder((folder) => rm(join(folder, this.nameOf(span)), { force: true }));
  }

  /** Stops the download that runs ahead. What has arrived is kept. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled([this.ahead]);
  }

  /** The whole shard, since only that has a hash. */
  private async fetchAgain(name: string): Promise<string> {
    const { source, shards } = this.checkpoint;
    if (source.origin.kind === 'folder') return join(source.origin.folder, name);
    const fetched = this.fetchedAgain.get(name) ?? this.download(shards.indexOf(name));
    this.fetchedAgain.set(name, fetched);
    return fetched;
  }

  private nameOf({ shard, offset }: Span): string {
    return `part-${this.checkpoint.shards.indexOf(shard)}-${offset}`;
  }

  private reach(shard: number, bytes: number): void {
    const { shardBytes } = this.checkpoint;
    this.work.reach(sum(shardBytes.slice(0, shard)) + bytes, sum(shardBytes));
  }

  private download(shard: number): Promise<string> {
    return this.inFolder(async (folder) => {
      const path = join(folder, `shard-${shard}`);
      this.reach(shard, existsSync(path) ? (await stat(path)).size : 0);
      await this.checkpoint.source.download!(this.checkpoint.shards[shard]!, path, {
        signal: AbortSignal.any([this.work.signal, this.closing.signal]),
        onBytes: (count) => this.work.advance(count),
      });
      return path;
    });
  }

  private inFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
    return inStaging(this.store, this.drive, work);
  }
}
