import { sha256 } from '../base/files';
import { readSmallFile, type Checkpoint } from '../checkpoint/checkpoint';
import { describeSource } from '../checkpoint/source';
import { Scratch } from './blobs';
import { modelLayers } from './manifest';
import { Recovery } from './recovery';
import type { Store } from './store';
import { StoredLayer } from './stored-layer';

/** Compares the config, and one chunk of every layer that is installed. */
async function requireSameModel(
  store: Store,
  checkpoint: Checkpoint,
  signal: AbortSignal,
): Promise<void> {
  const { textFiles, install, name } = store.manifest;
  const config = await readSmallFile(checkpoint.source, 'config.json', signal);
  const hasOtherShards = install && checkpoint.shardBytes.join() !== install.shardBytes.join();
  if (hasOtherShards || sha256(config) !== textFiles['config.json']) {
    throw new Error(`${describeSource(checkpoint.source.origin)} is not a copy of ${name}.`);
  }
  const scratch = new Scratch();
  for (const [index, entry] of modelLayers(store.manifest).entries()) {
    if (!entry || !(await store.findMetadata(entry.table))) continue;
    const layer = await StoredLayer.open(store, index);
    const blob = layer.blobs.findLast(({ checksums }) => checksums.length > 0);
    const recovery = new Recovery(layer, () => Promise.resolve(checkpoint), signal);
    if (blob) await recovery.fetch(blob, [0], Buffer.alloc(blob.chunkBytes), scratch);
  }
}

/** Rejects another model. A folder that has moved is remembered, but the Hub is not given up. */
export async function changeSource(
  store: Store,
  checkpoint: Checkpoint,
  signal: AbortSignal,
): Promise<void> {
  await requireSameModel(store, checkpoint, signal);
  if (store.manifest.source.kind === 'folder') {
    await store.commit({ source: checkpoint.source.origin });
  }
}
