import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sum } from '../base/numbers';
import { startWithTiny } from '../chat/testing/chat';
import { runCli } from '../cli/testing/cli';
import { decoderFixture } from '../checkpoint/testing/checkpoints';
import { startTestHost } from '../host/testing/host';
import { makeDrives } from '../models/testing/install';
import { scratchFolder, tinyCheckpoint } from '../testing/folders';
import { loadHistory } from './saved-history';

const IO_ACCOUNT = '/proc/self/io';

/** What the kernel has returned to this process's read calls. */
function bytesReadByProcess(): number {
  return Number(/rchar: (\d+)/.exec(readFileSync(IO_ACCOUNT, 'utf8'))![1]);
}

test('chart totals agree with the operating system’s count of bytes read', async (context) => {
  context.skip(!existsSync(IO_ACCOUNT), 'needs the Linux account of a process’s reads');
  const { home, client } = await startTestHost();
  const drives = [1, 2, 3, 4].flatMap(() => ['--drive', scratchFolder()]);
  await runCli(['install', tinyCheckpoint, '--name', 'tiny', ...drives], { home });
  let generated = 0;

  async function chartedAfterReply() {
    const { ids } = await client.call('text.generate', {
      model: 'tiny',
      input: { ids: [11, 22, 33] },
      maxTokens: 40,
      sampling: { temperature: 0 },
      limits: { expertCacheBytes: 0 },
    });
    generated += ids.length;
    await sleep(1100);
    return vi.waitFor(async () => {
      const { total, points } = await client.call('monitor.view', { range: 'tenMinutes' });
      expect(total.generatedTokens).toBeCloseTo(generated);
      return sum(points.flatMap((p) => p.drives.map((d) => d.bytesPerSecond! * p.seconds)));
    }, 10_000);
  }

  // The first reply also reads code and the tokenizer, which are not the drives' work.
  const chartedBefore = await chartedAfterReply();
  const countedBefore = bytesReadByProcess();
  const charted = (await chartedAfterReply()) - chartedBefore;
  const counted = bytesReadByProcess() - countedBefore;
  expect(charted).toBeGreaterThan(1e6);
  expect(Math.abs(charted / counted - 1)).toBeLessThan(0.05);
});

test('the night is still there after a restart, and is saved as it goes', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const { home, client, context, stop } = await startWithTiny();
  const [model, drives] = ['zeta', makeDrives(2)];
  const source = { kind: 'folder', folder: decoderFixture('qwen3-moe') } as const;
  await client.call('models.install', { source, name: model, drives });
  await client.call('models.wait', { name: model });
  const request = { model, input: { ids: [11, 22, 33] }, maxTokens: 5, limits: {} };
  const reply = () => client.call('text.generate', { ...request, sampling: { temperature: 0 } });
  const written = async (asked = client) =>
    (await asked.call('monitor.view', { range: 'night' })).total.generatedTokens;

  await reply();
  await expect.poll(written).toBeCloseTo(5);
  vi.advanceTimersByTime(60_000);
  const { night } = loadHistory(context.database, Date.now()).history.ranges;
  expect(sum(night.map(({ tokens }) => tokens.generated))).toBeCloseTo(5);

  await reply();
  await stop();
  const restarted = (await startTestHost({ home })).client;
  expect(await written(restarted)).toBeCloseTo(10);
  const charted = async () => (await restarted.call('monitor.view', { range: 'night' })).now.drives;
  await expect.poll(charted).toMatchObject(drives.map(({ folder }) => ({ folder })));
});
