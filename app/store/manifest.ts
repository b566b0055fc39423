import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { FAMILY_NAMES, modelSource } from '../protocol/models';
import { seal, unseal } from '../base/files';
import { Placement } from './placement';

export const FORMAT_VERSION = 1;
export const MANIFEST = 'manifest';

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
});

const layerSchema = z.object({
  table: fileName,
  tableHash: z.string(),
  weights: fileName,
  /** The length of the weights file, by drive id. */
  bytes: z.record(z.string(), z.number()),
  /** Of one copy. */
  contentBytes: z.number(),
  /** Of the chunks' checksums, so it does not depend on placement. */
  contentHash: z.string(),
  arrangement: z.int(),
});

const manifestSchema = z.object({
  version: z.literal(FORMAT_VERSION),
  /** The store's folder on every drive. Its random part tells one install from another. */
  folder: fileName.endsWith('.noindex'),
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
  install: z
    .object({
      shardBytes: z.array(z.number()),
      committedShards: z.int(),
      stagingDrive: z.string(),
    })
    .nullable(),
  /** Null until the install reaches the layer. */
  layers: z.array(layerSchema.nullable()),
});

export type Manifest = z.infer<typeof manifestSchema>;
export type StoreDrive = z.infer<typeof driveSchema>;
export type LayerEntry = z.infer<typeof layerSchema>;

/** Undefined if it is not a manifest of ours. */
export function parseManifest(json: string, where: string): Manifest | undefined {
  const content = JSON.parse(json) as { version: number };
  if (content.version > FORMAT_VERSION) {
    throw new Error(`The model in ${where} was installed by a newer Tributary. Update the app.`);
  }
  return manifestSchema.safeParse(content).data;
}

export function encodeManifest(manifest: Manifest): Buffer {
  return seal(Buffer.from(`${JSON.stringify(manifest, null, 1)}\n`));
}

/** Undefined if it is absent or damaged, as another drive may have a good one. */
export async function readManifest(storeFolder: string): Promise<Manifest | undefined> {
  const body = await readFile(join(storeFolder, MANIFEST)).then(unseal, () => undefined);
  return body && parseManifest(body.toString(), storeFolder);
}

/** The hash of every file that each drive holds a copy of, besides the manifest. */
export function metadataFiles({ textFiles, layers }: Manifest): Map<string, string> {
  const files = new Map(Object.entries(textFiles));
  for (const layer of layers) if (layer) files.set(layer.table, layer.tableHash);
  return files;
}

export function placementOf({ drives, copies }: Manifest): Placement {
  const shares = drives.map(({ share }) => share);
  return new Placement(shares, copies);
}

export function markerOf(drive: Pick<StoreDrive, 'id'>): string {
  return `drive-${drive.id}`;
}

export function layerFile(layer: number, generation: number, kind: 'table' | 'weights'): string {
  return `layer-${String(layer).padStart(3, '0')}.g${generation}.${kind}`;
}
