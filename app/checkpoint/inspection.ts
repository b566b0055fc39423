import { basename } from 'node:path';
import { sum } from '../base/numbers';
import type { ModelSource, SourceInfo, WeightSummary } from '../protocol/models';
import { inParallel } from '../base/parallel';
import { Checkpoint, hasTokenizer, readSmallFile, TOKENIZER_FILES } from './checkpoint';
import { takesDrafter } from './drafter';
import { describeSource, type CheckpointSource } from './source';

/** A checkpoint whose every needed tensor has been checked. */
export interface Inspection {
  checkpoint: Checkpoint;
  info: SourceInfo;
  /** Before packing, by layer. */
  blobBytes: number[][];
}

export function suggestName(source: ModelSource): string {
  if (source.kind === 'hub') return basename(source.repository);
  const inHubCache = /\/models--[^/]+?--([^/]+)\/snapshots\/[^/]+$/.exec(source.folder);
  return (inHubCache?.[1] ?? basename(source.folder)).normalize();
}

async function readLicense(
  source: CheckpointSource,
  signal: AbortSignal,
): Promise<SourceInfo['license']> {
  const read = async (pattern: RegExp): Promise<string | null> => {
    const name = [...source.files.keys()].find((file) => pattern.test(file));
    return name ? (await readSmallFile(source, name, signal)).toString() : null;
  };
  const card = (await read(/^README\.md$/)) ?? '';
  // A licence of the maker's own is `other` in the model card, with its name beside it.
  const named = /^license_name: *["']?([^"'\r\n]+)/m.exec(card);
  const known = /^license: *["']?([^"'\r\n]+)/m.exec(card);
  return { name: (named ?? known)?.[1] ?? null, text: await read(/^licen[sc]e(\.md|\.txt)?$/i) };
}

function findWarnings({ source, shards }: Checkpoint): string[] {
  const where = describeSource(source.origin);
  const warnings: string[] = [];
  if (!hasTokenizer([...source.files.keys()])) {
    warnings.push(
      `${where} has no tokenizer, so the model will take token ids only: no chats, and no jobs on ` +
        `text. For those, it needs ${TOKENIZER_FILES}, before it is installed.`,
    );
  }
  const unhashed = shards.filter((shard) => source.unhashed?.has(shard));
  if (unhashed.length > 0) {
    const which =
      unhashed.length === shards.length
        ? 'its weights'
        : `${unhashed.length} of its ${shards.length} shards, such as ${unhashed[0]}`;
    warnings.push(
      `${where} has no hashes for ${which}, so damage that they already have can't be found. ` +
        'A folder made by "hf download" has them.',
    );
  }
  return warnings;
}

export async function inspect(source: CheckpointSource, signal: AbortSignal): Promise<Inspection> {
  const checkpoint = await Checkpoint.open(source, signal);
  const { architecture, modelType, contextLength } = checkpoint.config;
  const blobBytes: number[][] = [];
  const weights: WeightSummary = {
    trunkBytes: 0,
    embeddingBytes: 0,
    expertBytes: 0,
    moeLayers: architecture.moeLayers.length,
    experts: architecture.experts,
    chosenExperts: architecture.chosenExperts,
  };
  await inParallel(checkpoint.layers, async (layer) => {
    const { blobs, tensors, experts } = await checkpoint.recipe(layer, signal);
    const sizes = (blobBytes[layer] = blobs.map(({ bytes }) => bytes));
    const embedding = tensors['embed_tokens.weight']?.panels ?? [];
    weights.trunkBytes += sum(sizes.slice(0, experts?.firstBlob));
    weights.embeddingBytes += sum(embedding.map(({ blob }) => sizes[blob]!));
    if (experts) weights.expertBytes = Math.max(weights.expertBytes, sizes[experts.firstBlob]!);
  });
  const info: SourceInfo = {
    source: source.origin,
    suggestedName: suggestName(source.origin),
    modelType,
    layers: architecture.layers,
    contextLength,
    downloadBytes: sum(checkpoint.shardBytes),
    license: await readLicense(source, signal),
    weights,
    takesDrafter: takesDrafter({ family: architecture.family, modelType }),
    warnings: findWarnings(checkpoint),
  };
  return { checkpoint, info, blobBytes };
}
