import { describe, expect, test } from 'vitest';
import { done, mixedLines, specFor } from '../batch/testing/jobs';
import { begin, ended, exported, startWithTiny } from '../chat/testing/chat';
import { runCli } from '../cli/testing/cli';
import { startTestHost } from '../host/testing/host';
import type { Client } from '../protocol/client';
import type { Device } from '../protocol/gpu';
import { gpuFiles } from './files';
import { CARD, useBackend, withoutGgml } from './testing/stand-in';
import { Verdicts } from './verdicts';

/** As after an earlier start at which the card passed its test. */
async function startWithCard(fault?: string) {
  useBackend(CARD, fault);
  const { home, context, stop } = await startWithTiny();
  const passed = { state: 'ready', name: 'Test card', workingSetBytes: 2 ** 26 } as const;
  new Verdicts(context.database, gpuFiles()).write(passed);
  await stop();
  return startTestHost({ home });
}

function generate(client: Client, device?: Device) {
  const request = { model: 'tiny', input: { ids: [1, 2, 3, 4, 5] }, maxTokens: 4 };
  return client.call('text.generate', { ...request, sampling: { seed: 1 }, limits: { device } });
}

describe.skipIf(withoutGgml)('with a GPU', () => {
  test('chats and jobs use it unless told otherwise, and record their device and trunk', async () => {
    const { client } = await startWithCard();
    const usual = await ended(client, await begin(client, 'Hello there'));
    expect(usual).toMatchObject({ device: 'gpu', trunk: 'exact', stats: { device: 'gpu' } });

    const onCpu = await ended(client, await begin(client, 'Hello there', { device: 'cpu' }));
    expect(onCpu).toMatchObject({ device: 'cpu', stats: { device: 'cpu', reusedTokens: 0 } });

    await client.call('system.changeSettings', { trunk: '8-bit' });
    const rounded = await ended(client, await begin(client, 'Hello there'));
    expect(rounded).toMatchObject({ trunk: '8-bit', stats: { trunk: '8-bit', reusedTokens: 0 } });
    expect(await exported(client, rounded, 'markdown')).toContain('GPU with the 8-bit trunk');

    for (const device of [undefined, 'cpu'] as const) {
      const { id } = await client.call(
        'batch.create',
        specFor(mixedLines(2), { limits: { device } }),
      );
      await done(client, id);
      expect(await client.call('batch.detail', { job: id, position: 1 })).toMatchObject({
        device: device ?? 'gpu',
        trunk: '8-bit',
      });
    }
    expect(await client.call('gpu.status')).toMatchObject({ state: 'ready' });
  });

  test('a failure in mid-step loses no work, and holds until the GPU passes a new test', async () => {
    const { client, home, stop } = await startWithCard('error 30');
    const { ids } = await generate(client);
    const after = await generate(client);
    expect(after).toMatchObject({ ids, stats: { device: 'cpu' } });
    await stop();

    useBackend(CARD);
    const restarted = await startTestHost({ home });
    expect(await restarted.client.call('gpu.status')).toEqual({
      state: 'failed',
      reason: expect.stringContaining('The GPU failed'),
    });
    expect(await restarted.client.call('gpu.test')).toMatchObject({ state: 'ready' });
    expect((await generate(restarted.client)).stats).toMatchObject({ device: 'gpu' });
  });

  test('a card that fails in mid-answer loses its sequences, and they are computed again', async () => {
    // A step takes about 55 graphs, so this strikes in the second.
    const { client } = await startWithCard('error 85');
    const request = { model: 'tiny', input: { ids: [1, 2, 3, 4, 5] }, maxTokens: 12, limits: {} };
    const answers = await Promise.all(
      [1, 2].map((seed) => client.call('text.generate', { ...request, sampling: { seed } })),
    );
    expect(answers.map(({ ids }) => ids.length)).toEqual([12, 12]);
    expect(Math.max(...answers.map(({ stats }) => stats.computedTokens))).toBe(10);
    expect(await client.call('gpu.status')).toMatchObject({ state: 'failed' });
  });

  test('after it crashes the process, the next one runs on the CPU and says why', async () => {
    const { home, stop } = await startWithCard('crash 30');
    await stop();
    const command = 'generate --model tiny --ids 1,2,3 --max-tokens 2 --json'.split(' ');
    expect((await runCli(command, { home })).code).toBeNull();
    expect(JSON.parse((await runCli(command, { home })).stdout).stats.device).toBe('cpu');
    const { client } = await startTestHost({ home });
    expect(await client.call('gpu.status')).toEqual({
      state: 'failed',
      reason: 'The engine ended abruptly while it was using the GPU.',
    });
  });

  test('one that fails its first test is never used', async () => {
    useBackend(CARD, 'nan 0');
    const { client } = await startWithTiny();
    expect((await generate(client)).stats).toMatchObject({ device: 'cpu' });
    expect(await client.call('gpu.status')).toMatchObject({ state: 'failed' });
  });
});
