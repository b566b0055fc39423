import type { Architecture, LayerLayout, ModelLayout } from '../addon';
import { parseConfig } from '../checkpoint/config';
import { parseJson } from '../base/json';
import { sha256, writeDurably } from '../base/files';
import type { DrafterInfo } from '../protocol/models';
import { blobsOf, EXTENT_WORDS, type LayerTable } from './layer-table';
import { drafterLayer, markerOf, modelLayers, type Manifest } from './manifest';
import type { Store } from './store';

/** The same for every install of the same weights, wherever they came from and however placed. */
export function revisionOf(manifest: Manifest): string {
  // A drafter changes no answer, so it has no part in this.
  const layers = modelLayers(manifest).map((layer) => layer?.contentHash);
  return sha256([manifest.textFiles['config.json'], ...layers].join()).slice(0, 32);
}

export function describeDrafter(manifest: Manifest): DrafterInfo | null {
  if (!manifest.drafter) return null;
  const { source, architecture } = manifest.drafter;
  const { contentBytes, contentHash } = manifest.layers[drafterLayer(manifest)]!;
  const revision = sha256(JSON.stringify([architecture, contentHash])).slice(0, 32);
  return { source, revision, bytes: contentBytes };
}

export async function readArchitecture(store: Store): Promise<Architecture> {
  const config = parseJson(await store.readMetadata('config.json'), 'config.json');
  return parseConfig(config).architecture;
}

function isCovered(table: LayerTable, present: Set<string>): boolean {
  if (table.drives.every((id) => present.has(id))) return true;
  return blobsOf(table).every(({ checksums, extents }) => {
    const held = new Uint8Array(checksums.length);
    for (const { driveId, first, count } of extents) {
      if (present.has(driveId)) held.fill(1, first, first + count);
    }
    return !held.includes(0);
  });
}

function layerLayout(manifest: Manifest, layer: number, table: LayerTable): LayerLayout {
  const { drives, blobs, checksums, extents, tensors, experts } = table;
  const indices = drives.map((id) => manifest.drives.findIndex((drive) => drive.id === id));
  for (let at = 1; at < extents.length; at += EXTENT_WORDS) extents[at] = indices[extents[at]!]!;
  const files = manifest.drives.map(() => manifest.layers[layer]!.weights);
  return { files, blobs, checksums, extents, tensors, experts };
}

/** What the engine needs to run the model. Rejects if a chunk is only on a missing drive. */
export async function readLayout(store: Store): Promise<ModelLayout> {
  const { manifest } = store;
  const architecture = await readArchitecture(store);
  const present = new Set(store.presentDrives.map(({ id }) => id));
  const layers: LayerLayout[] = [];
  for (const layer of manifest.layers.keys()) {
    const table = await store.table(layer);
    if (!isCovered(table, present)) store.requirePresent(manifest.drives);
    layers.push(layerLayout(manifest, layer, table));
  }
  const drives = manifest.drives.map((drive) => ({
    folder: store.folderOf(drive),
    marker: markerOf(drive),
    bytesPerSecond: drive.bytesPerSecond,
  }));
  return { architecture, drafter: manifest.drafter?.architecture, drives, layers };
}

/** A folder in which every config and tokenizer file is sound, mending one from the others if need be. */
export async function findTextFolder(store: Store): Promise<string> {
  const names = Object.keys(store.manifest.textFiles).filter((name) => name !== 'LICENSE');
  for (const drive of store.presentDrives) {
    const copies = await Promise.all(names.map((name) => store.readCopy(drive, name)));
    if (!copies.includes(undefined)) return store.folderOf(drive);
  }
  const files = new Map<string, Buffer>();
  for (const name of names) files.set(name, await store.readMetadata(name));
  for (const drive of store.presentDrives) {
    const [written] = await Promise.allSettled([
      store.write(drive, (folder) => writeDurably(folder, files)),
    ]);
    if (written.status === 'fulfilled') return store.folderOf(drive);
  }
  throw store.lossOf('A config or tokenizer file');
}
