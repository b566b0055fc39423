import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from '../../protocol/client';
import { arrangeInstall } from '../../store/arrangement';
import { installDrafter } from '../../store/drafter';
import { createStore, describeStore, installShards } from '../../store/install';
import { readLayout } from '../../store/layout';
import type { Work } from '../../store/work';
import { scratchFolder, tinyCheckpoint } from '../../testing/folders';
import { DrafterCheckpoint } from '../../checkpoint/drafter';
import { openFolderSource } from '../../checkpoint/folder-source';
import { inspect } from '../../checkpoint/inspection';
import type { CheckpointSource } from '../../checkpoint/source';

/** The reference Mac's drives, which tests use in place of measured speeds. */
export const REFERENCE_SPEEDS = [13.6e9, 7.1e9, 7.1e9, 5.7e9];

export const unwatched: Work = {
  signal: new AbortController().signal,
  reach: () => {},
  advance: async () => {},
};

export interface InstallOptions {
  drives?: number;
  copies?: number;
  /** Where the drives' folders are made. A scratch folder of the running test if left out. */
  root?: string;
  /** 1 installs MXFP4 experts in the released order, as version 0.1 did. */
  version?: 1;
  /** The folder of a drafter to add, such as `tinyDrafter`. */
  drafter?: string;
}

/** Empty drive folders, as `models.install` takes them. */
export function makeDrives(count: number, root = scratchFolder()) {
  return Array.from({ length: count }, (_, index) => {
    const folder = join(root, `drive ${index + 1}`);
    mkdirSync(folder, { recursive: true });
    return { folder, bytesPerSecond: REFERENCE_SPEEDS[index % REFERENCE_SPEEDS.length]! };
  });
}

/** A store on its drives, with no shard installed yet. */
export async function beginInstall(source: CheckpointSource, options: InstallOptions = {}) {
  const drives = makeDrives(options.drives ?? 4, options.root);
  const inspection = await inspect(source, unwatched.signal);
  const arrangement = await arrangeInstall(inspection, drives, options.copies ?? 1);
  const textFiles = await inspection.checkpoint.textFiles(unwatched.signal);
  const store = describeStore('model', inspection, textFiles, arrangement);
  store.manifest.version = options.version ?? store.manifest.version;
  await createStore(store, textFiles);
  const folders = drives.map(({ folder }) => folder);
  return { store, folders, checkpoint: inspection.checkpoint, plan: arrangement.plan };
}

/** Installs with no services, for tests that drive the engine or the store themselves. */
export async function installCheckpoint(folder: string, options: InstallOptions = {}) {
  const begun = await beginInstall(await openFolderSource(folder), options);
  await installShards(begun.store, begun.checkpoint, unwatched);
  if (options.drafter) {
    const source = await openFolderSource(options.drafter);
    await installDrafter(
      begun.store,
      await DrafterCheckpoint.open(source, unwatched.signal),
      unwatched,
    );
  }
  return { ...begun, layout: await readLayout(begun.store) };
}

export function installTiny(options: InstallOptions = {}) {
  return installCheckpoint(tinyCheckpoint, options);
}

/** Installs through the services, as a front would, and waits for the end. */
export async function installThrough(
  client: Client,
  { name = 'tiny', folder = tinyCheckpoint, drives = 4, copies = 1, root = scratchFolder() } = {},
) {
  const source = { kind: 'folder', folder } as const;
  await client.call('models.install', { source, name, copies, drives: makeDrives(drives, root) });
  return client.call('models.wait', { name });
}
