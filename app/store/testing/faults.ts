import { closeSync, openSync, readdirSync, renameSync, truncateSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import type { ModelLayout } from '../../addon';
import { extentsOf } from './contents';

export function overwrite(path: string, offset: number, bytes: Buffer) {
  const file = openSync(path, 'r+');
  writeSync(file, bytes, 0, bytes.length, offset);
  closeSync(file);
}

export function weightsFile(layout: ModelLayout, drive: number, layer: number) {
  return join(layout.drives[drive].folder, layout.layers[layer].files[drive]);
}

/** Zeroes the first chunk that a drive holds of the first blob that `pick` accepts. */
export function zeroChunk(
  layout: ModelLayout,
  drive: number,
  layer: number,
  pick = (blob: number) => blob >= 0,
) {
  const extent = extentsOf(layout.layers[layer]).find((e) => e.drive === drive && pick(e.blob))!;
  const chunkBytes = layout.layers[layer].blobs[2 * extent.blob];
  overwrite(weightsFile(layout, drive, layer), extent.offset, Buffer.alloc(chunkBytes));
}

export function truncateLayer(layout: ModelLayout, drive: number, layer: number) {
  truncateSync(weightsFile(layout, drive, layer), 1000);
}

/** Takes a drive's folder away, and returns a function that puts it back. */
export function unplug(folder: string) {
  renameSync(folder, `${folder} unplugged`);
  return () => renameSync(`${folder} unplugged`, folder);
}

export function fileLike(folder: string, pattern: RegExp) {
  return join(
    folder,
    readdirSync(folder).find((name) => pattern.test(name))!,
  );
}
