import { sum } from '../base/numbers';
import { hasTokenizer } from '../checkpoint/checkpoint';
import { takesDrafter } from '../checkpoint/drafter';
import { familyOf } from '../checkpoint/families';
import type { ModelInfo, TaskProgress } from '../protocol/models';
import { describeDrafter, revisionOf } from '../store/layout';
import { type Manifest } from '../store/manifest';
import { moveProgress } from '../store/move';
import { canCancelMove } from '../store/move-goal';
import { layersToRewrite, rewriteProgress } from '../store/rewrite';
import { bytesOn } from '../store/verify';
import { asOfNow } from './damage';
import type { ModelRecord } from './registry';

export interface PendingWork {
  kind: 'install' | 'move' | 'rewrite' | 'drafter';
  /** Bytes committed, and bytes in all. */
  progress: [number, number];
}

/** What the manifest says is begun and not finished. */
export function pendingWork(manifest: Manifest): PendingWork | undefined {
  if (manifest.moving) return { kind: 'move', progress: moveProgress(manifest) };
  if (manifest.rewriting) return { kind: 'rewrite', progress: rewriteProgress(manifest) };
  if (!manifest.install) {
    const { addingDrafter } = manifest;
    return addingDrafter && { kind: 'drafter', progress: [0, addingDrafter.fileBytes] };
  }
  const { shardBytes, committedShards } = manifest.install;
  return {
    kind: 'install',
    progress: [sum(shardBytes.slice(0, committedShards)), sum(shardBytes)],
  };
}

/** For work that is pending and not running. */
export function idleProgress(record: ModelRecord, failure: string | null): TaskProgress | null {
  const pending = pendingWork(record.store.manifest);
  if (!pending) return null;
  return {
    kind: pending.kind,
    state: failure ? 'failed' : 'paused',
    doneBytes: Math.max(pending.progress[0], record.reachedBytes),
    totalBytes: pending.progress[1],
    bytesPerSecond: 0,
    secondsLeft: null,
    maxBytesPerSecond: record.maxBytesPerSecond,
    message: failure,
  };
}

export function describeModel(
  name: string,
  { store, damage }: ModelRecord,
  task: TaskProgress | null,
): ModelInfo {
  const { manifest } = store;
  const present = manifest.drives.map((drive) => store.isPresent(drive));
  const status = manifest.install ? 'installing' : manifest.moving ? 'moving' : 'ready';
  return {
    name,
    status,
    available: manifest.install ? !present.includes(false) : store.isWhole,
    source: manifest.source,
    revision: revisionOf(manifest),
    ...manifest.model,
    canDraft: familyOf(manifest.model).canDraft,
    takesDrafter: takesDrafter(manifest.model),
    drafter: describeDrafter(manifest),
    addingDrafter: manifest.addingDrafter?.source ?? null,
    hasTokenizer: hasTokenizer(Object.keys(manifest.textFiles)),
    copies: manifest.copies,
    drives: manifest.drives.map((drive, index) => ({
      id: drive.id,
      folder: store.locationOf(drive),
      storeFolder: store.folderOf(drive),
      present: present[index]!,
      bytesPerSecond: drive.bytesPerSecond,
      bytes: bytesOn(store, drive),
      capBytes: drive.capBytes,
      share: drive.share,
      retiring: drive.retiring,
      givenUp: drive.givenUp ?? false,
    })),
    task,
    canCancelMove: canCancelMove(manifest),
    layersToRewrite: layersToRewrite(manifest),
    damage: asOfNow(store, damage),
  };
}
