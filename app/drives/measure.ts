import { randomFill } from 'node:crypto';
import { open, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { native } from '../addon';
import type { CallContext } from '../protocol/contract';
import type { DriveSpeed, MeasureProgress } from '../protocol/drives';
import { onDrive } from './errors';
import { spaceOf } from './space';

const BLOCK_BYTES = 8 * 2 ** 20;
/** A full test reads a file larger than an SSD's own memory cache, for long enough to settle. */
const FULL_TEST = { blocks: 128, seconds: 2 };
const SHORTEST_SECONDS = 0.1;
/** Smaller models get a test that is shorter in proportion, as they install in moments. */
const FULL_TEST_MODEL_BYTES = 100e9;

function testSize(modelBytes: number): typeof FULL_TEST {
  const scale = Math.min(1, modelBytes / FULL_TEST_MODEL_BYTES);
  return {
    blocks: Math.max(1, Math.round(FULL_TEST.blocks * scale)),
    seconds: Math.max(SHORTEST_SECONDS, FULL_TEST.seconds * scale),
  };
}

/** Random bytes, which no drive or file system can compress or share. */
async function writeSample(path: string, blocks: number, signal?: AbortSignal): Promise<void> {
  const block = Buffer.alloc(BLOCK_BYTES);
  const file = await open(path, 'w');
  try {
    for (let written = 0; written < blocks; written++) {
      signal?.throwIfAborted();
      await promisify(randomFill)(block);
      await file.writeFile(block);
    }
    await file.sync();
  } finally {
    await file.close();
  }
}

/** Runs `read` on a sample file in each folder. A sample left by a crash is replaced by the next. */
async function withSamples<Result>(
  folders: string[],
  { blocks, signal }: { blocks: number; signal?: AbortSignal },
  read: (paths: string[]) => Promise<Result>,
): Promise<Result> {
  const paths = folders.map((folder) => join(folder, '.tributary-speed-test'));
  try {
    for (const [index, folder] of folders.entries()) {
      await onDrive(folder, async () => {
        const spare = Math.floor((await spaceOf(folder)).freeBytes / 2 / BLOCK_BYTES);
        await writeSample(paths[index]!, Math.max(1, Math.min(blocks, spare)), signal);
      });
    }
    return await read(paths);
  } finally {
    await Promise.allSettled(paths.map((path) => rm(path)));
  }
}

/** Folders on one volume split its speed by chance, so each gets their mean. */
async function readTogether(paths: string[], seconds: number): Promise<number[]> {
  const volumes = await Promise.all(paths.map(async (path) => (await stat(path)).dev));
  const rates = await native().measureReads(paths, seconds);
  return volumes.map((volume) => {
    const shared = rates.filter((_, index) => volumes[index] === volume);
    return shared.reduce((sum, rate) => sum + rate) / shared.length;
  });
}

/** Each folder's bytes a second while all are read at once, which is all that a plan needs. */
export function measureQuickly(folders: string[], modelBytes: number): Promise<number[]> {
  const { blocks, seconds } = testSize(modelBytes);
  return withSamples(folders, { blocks }, (paths) => readTogether(paths, seconds));
}

/** Reads each folder alone and then all together, so that a shared hub shows. */
export function measureDrives(
  folders: string[],
  { signal, report }: CallContext<MeasureProgress>,
  modelBytes = FULL_TEST_MODEL_BYTES,
): Promise<DriveSpeed[]> {
  const { blocks, seconds } = testSize(modelBytes);
  const stages = folders.length + 2;
  report({ stage: 'writing', fraction: 0 });
  return withSamples(folders, { blocks, signal }, async (paths) => {
    const alone: number[] = [];
    for (const [index, path] of paths.entries()) {
      signal.throwIfAborted();
      report({ stage: 'alone', folder: folders[index], fraction: (index + 1) / stages });
      alone.push(...(await native().measureReads([path], seconds)));
    }
    report({ stage: 'together', fraction: (stages - 1) / stages });
    const together = paths.length > 1 ? await readTogether(paths, seconds) : alone;
    return folders.map((folder, index) => ({
      folder,
      alone: alone[index]!,
      together: together[index]!,
    }));
  });
}
