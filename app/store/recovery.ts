import { native } from '../addon';
import type { Checkpoint } from '../checkpoint/checkpoint';
import type { BlobRecipe, LayerRecipe, Span } from '../checkpoint/recipes';
import { describeSource } from '../checkpoint/source';
import { buildBlob, gather, type ByteRange, type ReadSpan, type Scratch } from './blobs';
import { Reordering } from './expert-blocks';
import { blobLength, type StoredBlob } from './layer-table';
import type { StoredLayer } from './stored-layer';

/** The checkpoint that a layer came from: the model's, or its drafter's. */
export type LayerSource = Pick<Checkpoint, 'source' | 'recipe'>;

/** Called only when no drive can give what is needed. */
export type OpenLayerSource = (layer: number) => Promise<LayerSource>;

export function rangeReader({ source }: LayerSource, signal: AbortSignal): ReadSpan {
  return (span, target) => source.readRange(span.shard, span.offset, target, signal);
}

/** The parts of `spans` that fall in bytes `start` to `end` of a blob, placed from `start`. */
function clip(spans: Span[], start: number, end: number): Span[] {
  return spans.flatMap(({ shard, offset, bytes, at }) => {
    const [from, to] = [Math.max(at, start), Math.min(at + bytes, end)];
    return from < to
      ? [{ shard, offset: offset + from - at, bytes: to - from, at: from - start }]
      : [];
  });
}

/** Joins ascending chunks into ranges, so that each is one request. */
function rangesOf(chunks: number[], chunkBytes: number): ByteRange[] {
  const ranges: ByteRange[] = [];
  for (const start of chunks.map((chunk) => chunk * chunkBytes)) {
    const last = ranges.at(-1);
    if (last?.[1] === start) last[1] += chunkBytes;
    else ranges.push([start, start + chunkBytes]);
  }
  return ranges;
}

/** Gets a layer's chunks from any drive that has them sound, or else from the checkpoint. */
export class Recovery {
  private recipe: Promise<LayerRecipe> | undefined;

  constructor(
    private readonly layer: StoredLayer,
    private readonly openSource: OpenLayerSource,
    private readonly signal: AbortSignal,
  ) {}

  /** `data` is the blob with at least the `wanted` chunks right; `fetched` came from the source. */
  async recover(
    blob: StoredBlob,
    wanted: number[],
    scratch: Scratch,
  ): Promise<{ data: Uint8Array; fetched: number[] }> {
    const { chunkBytes } = blob;
    const data = scratch.take('blob', blobLength(blob));
    const lacking = new Set(wanted);
    for (const extent of blob.extents) {
      if (lacking.size === 0) break;
      const chunks = scratch.take('read', extent.count * chunkBytes);
      for (const chunk of await this.layer.read(blob, extent, chunks)) {
        const at = (chunk - extent.first) * chunkBytes;
        if (lacking.delete(chunk)) chunks.copy(data, chunk * chunkBytes, at, at + chunkBytes);
      }
    }
    const fetched = [...lacking].sort((a, b) => a - b);
    if (fetched.length > 0) {
      await this.fetch(blob, fetched, data, scratch).catch((error: Error) => {
        throw this.signal.aborted ? error : this.explain(blob, fetched[0]!, error);
      });
    }
    return { data, fetched };
  }

  /** Puts these chunks in `data` from the checkpoint, and rejects if they are not the same. */
  async fetch(blob: StoredBlob, chunks: number[], data: Buffer, scratch: Scratch): Promise<void> {
    const checkpoint = await this.openSource(this.layer.index);
    const ranges = rangesOf(chunks, blob.chunkBytes);
    const built = await this.build(checkpoint, blob, ranges, scratch);
    for (const [from, to] of ranges) {
      data.set(built.subarray(from, to), from);
      const found = await native().checksums(data.subarray(from, to), blob.chunkBytes);
      if (found.some((checksum, n) => checksum !== blob.checksums[from / blob.chunkBytes + n])) {
        throw new Error(`${describeSource(checkpoint.source.origin)} has other weights.`);
      }
    }
  }

  /** The blob in the layer's own encoding, with at least these ranges read from the checkpoint. */
  private async build(
    checkpoint: LayerSource,
    blob: StoredBlob,
    ranges: ByteRange[],
    scratch: Scratch,
  ): Promise<Uint8Array> {
    const { blobs, experts } = await (this.recipe ??= checkpoint.recipe(
      this.layer.index,
      this.signal,
    ));
    const recipe = this.asStored(blob, blobs[blob.index]);
    const read = rangeReader(checkpoint, this.signal);
    // A packed or transposed panel can only be made whole.
    if (recipe.packColumns || recipe.transpose)
      return (await buildBlob(recipe, read, scratch)).data;

    const reordering = Reordering.of(blob.index, experts, this.layer.table.experts);
    const released = scratch.take('read', blobLength(blob));
    for (const [from, to] of ranges.flatMap((range) => reordering?.sourcesOf(range) ?? [range])) {
      await gather(clip(recipe.spans, from, to), read, released.subarray(from, to));
    }
    return reordering?.apply(released, scratch) ?? released;
  }

  private asStored(blob: StoredBlob, recipe: BlobRecipe | undefined): BlobRecipe {
    if (!recipe) throw new Error('It holds another model.');
    const panels = Object.values(this.layer.table.tensors).flatMap((tensor) => tensor.panels);
    const packed = panels.find((panel) => panel.blob === blob.index)?.encoding === 'packed-bf16';
    return packed ? recipe : { ...recipe, packColumns: undefined };
  }

  private explain(blob: StoredBlob, chunk: number, error: Error): Error {
    const { store, file } = this.layer;
    const holders = blob.extents
      .filter(({ first, count }) => chunk >= first && chunk < first + count)
      .map(({ driveId }) => store.locationOf(store.drive(driveId)));
    const message =
      `A part of ${file} on ${holders.join(' and ')} has no good copy, ` +
      `and could not be fetched again: ${error.message}`;
    return new Error(message, { cause: error });
  }
}
