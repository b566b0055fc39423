import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ALIGNMENT, native, type ModelLayout } from '../addon';
import type { ModelsService } from '../models/service';

const SECONDS = 1;

/** None if the drive is absent or holds no weights. */
async function largestFile(layout: ModelLayout, drive: number): Promise<string | undefined> {
  let largest: { path?: string; size: number } = { size: ALIGNMENT - 1 };
  for (const { files } of layout.layers) {
    const path = join(layout.drives[drive]!.folder, files[drive]!);
    const { size } = await stat(path).catch(() => ({ size: 0 }));
    if (size > largest.size) largest = { path, size };
  }
  return largest.path;
}

/** Each drive's rate while all of them read the model's own files. */
export async function measureDrives(models: ModelsService, name: string): Promise<number[]> {
  const model = await models.open(name, { onDrive: () => {}, onRevoke: () => Promise.resolve() });
  try {
    const { layout } = model;
    const paths = await Promise.all(layout.drives.map((_, drive) => largestFile(layout, drive)));
    const readable = paths.filter((path) => path !== undefined);
    const rates = await native().measureReads(readable, SECONDS);
    return paths.map((path) => (path === undefined ? 0 : rates[readable.indexOf(path)]!));
  } finally {
    model.close();
  }
}
