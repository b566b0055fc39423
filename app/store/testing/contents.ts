import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ALIGNMENT, native, type LayerLayout, type ModelLayout } from '../../addon';
import { sha256 } from '../../base/files';

export function extentsOf({ extents }: LayerLayout) {
  return Array.from({ length: extents.length / 5 }, (_, n) => {
    const [blob, drive, first, count, page] = extents.subarray(5 * n);
    return { blob, drive, first, count, offset: page * ALIGNMENT };
  });
}

/** Reads a layer from its present drives by the layout alone, and throws on any wrong chunk. */
async function readBlobs({ drives }: ModelLayout, layer: LayerLayout) {
  const blobs = Array.from({ length: layer.blobs.length / 2 }, (_, blob) =>
    Buffer.alloc(layer.blobs[2 * blob] * layer.blobs[2 * blob + 1]),
  );
  for (const [index, { folder, marker }] of drives.entries()) {
    const extents = extentsOf(layer).filter(({ drive }) => drive === index);
    if (extents.length === 0 || !existsSync(join(folder, marker))) continue;
    const file = readFileSync(join(folder, layer.files[index]));
    for (const { blob, first, count, offset } of extents) {
      const chunkBytes = layer.blobs[2 * blob];
      file.copy(blobs[blob], first * chunkBytes, offset, offset + count * chunkBytes);
    }
  }
  const found = await Promise.all(blobs.map((b, n) => native().checksums(b, layer.blobs[2 * n])));
  if (found.flatMap((sums) => [...sums]).join() !== layer.checksums.join()) {
    throw new Error(`${layer.files[0]} does not match its checksums`);
  }
  return blobs;
}

/** Every stored tensor's plain bytes, as `3/self_attn.o_proj.weight` or `3/expert 7 gate`. */
export async function storedTensors(layout: ModelLayout) {
  const tensors = new Map<string, Buffer>();
  for (const [index, layer] of layout.layers.entries()) {
    const blobs = await readBlobs(layout, layer);
    for (const [name, { columns, panels }] of Object.entries(layer.tensors)) {
      const parts = panels.map(async ({ blob, rows, encoding }) => {
        const plain = Buffer.alloc(rows * columns * (encoding === 'f32' ? 4 : 2));
        if (encoding === 'packed-bf16') await native().unpackPanel(blobs[blob], columns, plain);
        else blobs[blob].copy(plain);
        return plain;
      });
      tensors.set(`${index}/${name}`, Buffer.concat(await Promise.all(parts)));
    }
    for (let expert = 0; expert < (layer.experts?.count ?? 0); expert++) {
      const blob = blobs[layer.experts!.firstBlob + expert];
      for (const role of ['gate', 'up', 'down'] as const) {
        const { encoding, rows, columns, offset, scaleOffset } = layer.experts![role];
        const bytes = rows * columns * ({ f32: 4, f16: 2, bf16: 2 }[encoding] ?? 0.5);
        const name = `${index}/expert ${expert} ${role}`;
        if (encoding === 'mxfp4-blocks') {
          const [packed, scales] = [Buffer.alloc(bytes), Buffer.alloc(bytes / 16)];
          const blocks = blob.subarray(offset, offset + packed.length + scales.length);
          await native().restoreMxfp4(blocks, packed, scales);
          tensors.set(name, packed).set(`${name} scales`, scales);
          continue;
        }
        tensors.set(name, blob.subarray(offset, offset + bytes));
        if (scaleOffset === undefined) continue;
        tensors.set(`${name} scales`, blob.subarray(scaleOffset, scaleOffset + bytes / 16));
      }
    }
  }
  return tensors;
}

/** Equal for two installs only if they hold the same weights. */
export async function contentsHash(layout: ModelLayout) {
  const tensors = [...(await storedTensors(layout))];
  return sha256(
    tensors
      .map(([name, bytes]) => name + sha256(bytes))
      .sort()
      .join(),
  );
}

/** The encodings that a model's experts are in, in the order of the layers. */
export function encodingsOf({ layers }: ModelLayout) {
  return [...new Set(layers.flatMap(({ experts }) => experts?.gate.encoding ?? []))];
}
