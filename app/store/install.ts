import { randomBytes } from 'node:crypto';
import { open } from 'node:fs/promises';
import type { Checkpoint } from '../checkpoint/checkpoint';
import { familyOf } from '../checkpoint/families';
import type { Inspection } from '../checkpoint/inspection';
import type { BlobRecipe, Span } from '../checkpoint/recipes';
import { LENGTH_BYTES, type ShardHeader } from '../checkpoint/safetensors';
import { describeSource, type CheckpointSource } from '../checkpoint/source';
import type { Arrangement } from './arrangement';
import { BlobWorkers, buildBlob, type ReadSpan } from './blobs';
import { claimFolder } from './drive-folders';
import { readFully, sha256 } from '../base/files';
import { commitLayers, writeLayer, type WrittenLayer } from './layer-writer';
import { BLOCKS_VERSION, FIRST_VERSION, STORE_ENDING, versionOf, type Manifest } from './manifest';
import { deleteStaging } from './own-files';
import { Staging } from './staging';
import { Store } from './store';
import type { Work } from './work';

/** A store with no layers, which is not on its drives until `createStore`. */
export function describeStore(
  name: string,
  { checkpoint, info }: Inspection,
  textFiles: Map<string, Buffer>,
  { drives, copies, stagingDrive }: Arrangement,
): Store {
  const { architecture, modelType, contextLength, stopIds } = checkpoint.config;
  const { family, layers, vocabulary } = architecture;
  const label = name.match(/\w[\w.]*/g)?.join('-') ?? 'model';
  const manifest: Manifest = {
    version: familyOf(architecture).expertEncoding === 'mxfp4' ? BLOCKS_VERSION : FIRST_VERSION,
    folder: `${label}-${randomBytes(4).toString('hex')}${STORE_ENDING}`,
    name,
    generation: 0,
    source: info.source,
    model: { family, modelType, layers, vocabulary, contextLength, stopIds, weights: info.weights },
    textFiles: Object.fromEntries([...textFiles].map(([file, content]) => [file, sha256(content)])),
    drives,
    copies,
    arrangement: 1,
    moving: false,
    install: { shardBytes: checkpoint.shardBytes, committedShards: 0, stagingDrive },
    layers: checkpoint.layers.map(() => null),
  };
  return new Store({ ...manifest, version: versionOf(manifest) });
}

export async function createStore(
  store: Store,
  textFiles: Map<string, Buffer>,
  goals: Pick<Manifest, 'addingDrafter'> = {},
): Promise<void> {
  for (const drive of store.manifest.drives) await claimFolder(store, drive);
  await store.commit(goals, textFiles);
}

/** For a model with no drive left: begins its install anew, on other drives. */
export async function installAgain(
  store: Store,
  inspection: Inspection,
  arrangement: Arrangement,
  signal: AbortSignal,
): Promise<void> {
  const { name, folder, drafter, addingDrafter } = store.manifest;
  const textFiles = await inspection.checkpoint.textFiles(signal);
  const { manifest } = describeStore(name, inspection, textFiles, arrangement);
  for (const drive of manifest.drives) await claimFolder(store, drive);
  // The size of the drafter's file is known again once its source is open.
  const toAdd = addingDrafter ?? (drafter && { source: drafter.source, fileBytes: 0 });
  const gone = { movingFrom: undefined, rewriting: undefined, drafter: undefined };
  await store.commit({ ...manifest, ...gone, folder, addingDrafter: toAdd }, textFiles);
}

/** A folder's shard is hashed beside its import, which is not committed unless the hash is right. */
export async function whileChecking<Result>(
  source: CheckpointSource,
  shard: string,
  signal: AbortSignal,
  write: () => Promise<Result>,
): Promise<Result> {
  const ended = new AbortController();
  const checked = source.check?.(shard, AbortSignal.any([signal, ended.signal]));
  // Its failure is reported once the writing has ended.
  checked?.catch(() => {});
  try {
    const result = await write();
    await checked;
    return result;
  } finally {
    ended.abort();
  }
}

/** The header came by itself, and no hash covered it until the whole shard was here. */
export async function requireSameHeader(
  shard: string,
  { json }: ShardHeader,
  read: ReadSpan,
): Promise<void> {
  const actual = Buffer.alloc(json.length);
  await read({ shard, offset: LENGTH_BYTES, bytes: json.length, at: 0 }, actual);
  if (!actual.equals(json)) throw new Error(`${shard} changed while it was being installed.`);
}

class Installer {
  private readonly staging: Staging;
  private readonly workers = new BlobWorkers();

  constructor(
    private readonly store: Store,
    private readonly checkpoint: Checkpoint,
    private readonly work: Work,
  ) {
    this.staging = new Staging(store, checkpoint, work);
  }

  async run(): Promise<void> {
    const { store, staging } = this;
    const { source, shards } = this.checkpoint;
    const install = store.manifest.install!;
    try {
      for (let shard = install.committedShards; shard < install.shardBytes.length; shard++) {
        const carried: Span[] = [];
        const written = await whileChecking(source, shards[shard]!, this.work.signal, () =>
          this.writeShard(shard, carried),
        );
        await commitLayers(store, written, { install: { ...install, committedShards: shard + 1 } });
        for (const span of carried) await staging.dropCarried(span);
      }
    } finally {
      await staging.close();
    }
    await store.write(store.drive(install.stagingDrive), deleteStaging);
    await store.sweep();
    await store.commit({ install: null });
  }

  /** Adds to `carried` the parts of earlier shards that it has used. */
  private async writeShard(index: number, carried: Span[]): Promise<WrittenLayer[]> {
    const shard = this.checkpoint.shards[index]!;
    const file = await open(await this.staging.fetch(index));
    const read: ReadSpan = (span, target) => {
      if (span.shard === shard) return readFully(file, shard, span.offset, target);
      carried.push(span);
      return this.staging.readCarried(span, target);
    };
    try {
      await requireSameHeader(shard, await this.checkpoint.header(shard, this.work.signal), read);
      const written: WrittenLayer[] = [];
      for (const layer of this.checkpoint.layersIn(shard)) {
        written.push(await this.writeLayerPart(layer, shard, read));
      }
      return written;
    } finally {
      await file.close();
    }
  }

  /** A blob is written with the last shard that has a part of it. */
  private async writeLayerPart(
    layer: number,
    shard: string,
    read: ReadSpan,
  ): Promise<WrittenLayer> {
    const { store, work } = this;
    const recipe = await this.checkpoint.recipe(layer, work.signal);
    const partsHere = (blob: BlobRecipe): Span[] => blob.spans.filter((s) => s.shard === shard);
    const blobs = [...recipe.blobs.entries()]
      .filter(([, blob]) => partsHere(blob).length > 0)
      .sort(([, a], [, b]) => partsHere(a)[0]!.offset - partsHere(b)[0]!.offset);
    const append = store.manifest.layers[layer] !== null;
    // An install ends in the encoding that it began in.
    const reorder = store.manifest.version >= BLOCKS_VERSION;
    const job = { layer, contents: recipe, blobCount: recipe.blobs.length, append, reorder };

    return writeLayer(store, job, (put) =>
      this.workers.run(
        blobs,
        ([, blob]) => blob.bytes,
        async ([index, blob], scratch) => {
          if (blob.spans.every((span) => span.shard <= shard)) {
            await put(index, await buildBlob(blob, read, scratch), scratch);
          } else {
            for (const span of partsHere(blob)) {
              const data = scratch.take('read', span.bytes);
              await read(span, data);
              await this.staging.carry(span, data);
            }
          }
          // A download counts its bytes as they arrive.
          if (this.checkpoint.source.download) work.signal.throwIfAborted();
          else await work.advance(blob.bytes);
        },
      ),
    );
  }
}

/** Installs the shards that are not committed yet, one by one. Safe to kill at any moment. */
export async function installShards(
  store: Store,
  checkpoint: Checkpoint,
  work: Work,
): Promise<void> {
  const { install, source, textFiles } = store.manifest;
  if (!install) return;
  store.requirePresent(store.activeDrives);
  const configHash = sha256(await checkpoint.source.read('config.json', work.signal));
  if (
    checkpoint.shardBytes.join() !== install.shardBytes.join() ||
    configHash !== textFiles['config.json']
  ) {
    throw new Error(
      `${describeSource(source)} has changed since its install began. Remove it and start again.`,
    );
  }
  await new Installer(store, checkpoint, work).run();
}
