import { expect, onTestFinished, vi } from 'vitest';
import { copyCheckpoint, decoderFixture } from '../../checkpoint/testing/checkpoints';
import { testContext } from '../../host/testing/host';
import { modelsCalls } from '../../protocol/models';
import { contentsHash } from '../../store/testing/contents';
import { startSystem } from '../../system/service';
import { scratchFolder, tinyCheckpoint } from '../../testing/folders';
import { startModels } from '../service';
import { makeDrives, unwatched } from './install';

export const name = 'small';
export const patiently = { timeout: 30_000 };
export const from = (folder) => ({ kind: 'folder', folder });

/** The models service alone. Stop it and reuse `home` for a restart. */
export function start(home = scratchFolder(), { resumesWork = true } = {}) {
  const context = testContext({ home, resumesWork });
  const system = startSystem(context);
  const models = startModels(context, { system });
  const stop = () => models.stop().then(system.stop);
  onTestFinished(stop);
  const call = async (verb, input = {}) => {
    const key = `models.${verb}`;
    const checked = modelsCalls[key].input.parse({ name, ...input });
    return models.handlers[key](checked, { signal: unwatched.signal, report: () => {} });
  };
  const user = { onDrive: vi.fn(), onRevoke: vi.fn(async () => {}) };
  const open = async () => (await models.open(name, user)).layout;
  const contents = async () => contentsHash(await open());
  const task = () => models.get(name).task;
  return { home, context, models, call, stop, user, open, contents, task };
}

export async function installed({ count = 3, copies = 1, maxBytesPerSecond = 0 } = {}) {
  const host = start();
  const checkpoint = copyCheckpoint(decoderFixture('qwen3-moe'));
  const drives = makeDrives(count);
  await host.call('install', { source: from(checkpoint), drives, copies, maxBytesPerSecond });
  await host.call('wait');
  const move = (input) => host.call('move', input).then(() => host.call('wait'));
  return { ...host, checkpoint, drives, move, expected: await host.contents() };
}

/** An install that crawls until its cap is lifted. */
export async function installing() {
  const host = start();
  const drives = makeDrives(2);
  await host.call('install', { source: from(tinyCheckpoint), drives, maxBytesPerSecond: 1000 });
  await expect.poll(() => host.task()!.doneBytes, patiently).toBeGreaterThan(0);
  return { ...host, drives };
}
