import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { FAMILY_NAMES, modelSource } from '../protocol/models';
import { seal, sha256, unseal } from '../base/files';
import { Placement } from './placement';

export const FIRST_VERSION = 1;
/** Only for stores with `mxfp4-blocks`, so that older releases go on opening all others. */
export const BLOCKS_VERSION = 2;
/** Only while a store holds a drafter, which older releases would take for a layer. */
export const DRAFTER_VERSION = 3;
/** Only for DeepSeek V4, whose FP8 panels older releases can't read. */
const FP8_VERSION = 4;
export const MANIFEST = 'manifest';
/** Spotlight skips a folder whose name ends so. */
export const STORE_ENDING = '.noindex';

/** Drives come from other Macs, so a name in their manifest must not lead out of its folder. */
const fileName = z.string().regex(/^\w[\w.-]*$/);

const driveSchema = z.object({
  id: fileName,
  /** Where it was when it joined: names it until it has been seen on this machine. */
  folder: z.string(),
  bytesPerSecond: z.number(),
  capBytes: z.number().optional(),
  /** The part of every blob that it is meant to hold. */
  share: z.number(),
  /** Only read from, until every layer has left it. */
  retiring: z.boolean(),
  /** A move goes on without this retiring drive if it is missing, and waits for any other. */
  givenUp: z.boolean().optional(),
});

const layerSchema = z.object({
  table: fileName,
  tableHash: z.string(),
  weights: fileName,
  /** The length of the weights file, by drive id. */
  bytes: z.record(z.string(), z.number()),
  /** Of one copy. */
  contentBytes: z.number(),
  /** Of the chunks' checksums in the released order, so placement and reordering don't change it. */
  contentHash: z.string(),
  /** Its experts are in `mxfp4-blocks`. Known here so that a lost table can be made again. */
  inBlocks: z.boolean().optional(),
  arrangement: z.int(),
});

const drafterSchema = z.object({
  source: modelSource,
  architecture: z.object({
    taps: z.array(z.int()),
    blockSize: z.int(),
    markovRank: z.int(),
    maskToken: z.int(),
    layers: z.int(),
    heads: z.int(),
    kvHeads: z.int(),
    headWidth: z.int(),
    denseWidth: z.int(),
    window: z.int(),
    ropeTheta: z.number(),
    epsilon: z.number(),
  }),
});

const manifestSchema = z.object({
  version: z.literal([FIRST_VERSION, BLOCKS_VERSION, DRAFTER_VERSION, FP8_VERSION]),
  /** The store's folder on every drive. Its random part tells one install from another. */
  folder: fileName.endsWith(STORE_ENDING),
  name: z.string(),
  /** Counts commits. Among the drives' manifests the highest is right. */
  generation: z.int(),
  source: modelSource,
  model: z.object({
    family: z.enum(FAMILY_NAMES),
    modelType: z.string(),
    layers: z.int(),
    vocabulary: z.int(),
    contextLength: z.int(),
    stopIds: z.array(z.int()),
    weights: z.object({
      trunkBytes: z.number(),
      embeddingBytes: z.number(),
      expertBytes: z.number(),
      moeLayers: z.int(),
      experts: z.int(),
      chosenExperts: z.int(),
    }),
  }),
  /** The SHA-256 of each config and tokenizer file. */
  textFiles: z.record(fileName, z.string()),
  drives: z.array(driveSchema).min(1),
  copies: z.number(),
  /** Counts changes of the drives or their shares. A layer with a lower one has yet to move. */
  arrangement: z.int(),
  moving: z.boolean(),
  /** What cancelling the move goes back to. */
  movingFrom: z
    .object({ drives: z.array(driveSchema), copies: z.number(), arrangement: z.int() })
    .optional(),
  /** The layers whose experts are to become blocks, while that is unfinished. */
  rewriting: z.array(z.int()).optional(),
  install: z
    .object({
      shardBytes: z.array(z.number()),
      committedShards: z.int(),
      stagingDrive: z.string(),
    })
    .nullable(),
  /** Its weights are the last of `layers`. */
  drafter: drafterSchema.optional(),
  /** The drafter to add once all other work is done, until it is whole. */
  addingDrafter: z.object({ source: modelSource, fileBytes: z.number() }).optional(),
  /** Null until the install reaches the layer. */
  layers: z.array(layerSchema.nullable()),
});

export type Manifest = z.infer<typeof manifestSchema>;
export type StoreDrive = z.infer<typeof driveSchema>;
export type LayerEntry = z.infer<typeof layerSchema>;

export class NewerFormatError extends Error {}

/** Undefined if it is not a manifest of ours. */
export function parseManifest(json: string, model: string): Manifest | undefined {
  const content = JSON.parse(json) as { version: number };
  if (content.version > FP8_VERSION) {
    throw new NewerFormatError(`${model} was installed by a newer Tributary. Update the app.`);
  }
  return manifestSchema.safeParse(content).data;
}

/** A drafter's place in `layers`: after the model's, and the one for what lies outside them. */
export function drafterLayer({ model }: Manifest): number {
  return model.layers + 1;
}

export function modelLayers(manifest: Manifest): Manifest['layers'] {
  return manifest.layers.slice(0, drafterLayer(manifest));
}

/** The lowest that describes its layers. An install keeps the one that it began in. */
export function versionOf({
  version,
  install,
  drafter,
  layers,
  model,
}: Manifest): Manifest['version'] {
  if (model.family === 'deepseek-v4') return FP8_VERSION;
  if (drafter) return DRAFTER_VERSION;
  if (layers.some((layer) => layer?.inBlocks)) return BLOCKS_VERSION;
  return install ? version : FIRST_VERSION;
}

export function encodeManifest(manifest: Manifest): Buffer {
  return seal(Buffer.from(`${JSON.stringify(manifest, null, 1)}\n`));
}

/** Undefined if it is absent or damaged, as another drive may have a good one. */
export async function readManifest(storeFolder: string): Promise<Manifest | undefined> {
  const body = await readFile(join(storeFolder, MANIFEST)).then(unseal, () => undefined);
  return body && parseManifest(body.toString(), `The model in ${storeFolder}`);
}

/** Whether a store's folder has a manifest with other layers, and lacks the tables of these. */
export async function isBehind(storeFolder: string, { layers }: Manifest): Promise<boolean> {
  const own = await readManifest(storeFolder);
  for (const [index, layer] of layers.entries()) {
    if (!own || !layer || layer.tableHash === own.layers[index]?.tableHash) continue;
    const hash = await readFile(join(storeFolder, layer.table)).then(sha256, () => undefined);
    if (hash !== layer.tableHash) return true;
  }
  return false;
}

/** The hash of every file that each drive holds a copy of, besides the manifest. */
export function metadataFiles({ textFiles, layers }: Manifest): Map<string, string> {
  const files = new Map(Object.entries(textFiles));
  for (const layer of layers) if (layer) files.set(layer.table, layer.tableHash);
  return files;
}

export function placementOf({ drives, copies }: Pick<Manifest, 'drives' | 'copies'>): Placement {
  const shares = drives.map(({ share }) => share);
  return new Placement(shares, copies);
}

/** Whether the drives with these ids hold all that has been installed, wherever a move stands. */
export function isHeldBy(manifest: Manifest, ids: Set<string>): boolean {
  return manifest.layers.every((layer) => {
    if (!layer) return true;
    const placed = [manifest, manifest.movingFrom].find(
      (each) => each?.arrangement === layer.arrangement,
    );
    if (!placed) return Object.keys(layer.bytes).every((id) => ids.has(id));
    return placementOf(placed).isCoveredBy(placed.drives.map(({ id }) => ids.has(id)));
  });
}

export function markerOf(drive: Pick<StoreDrive, 'id'>): string {
  return `drive-${drive.id}`;
}

export function layerFile(layer: number, generation: number, kind: 'table' | 'weights'): string {
  return `layer-${String(layer).padStart(3, '0')}.g${generation}.${kind}`;
}
