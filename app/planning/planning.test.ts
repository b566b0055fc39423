import { expect, test } from 'vitest';
import { startWithTiny } from '../chat/testing/chat';
import { runCli } from '../cli/testing/cli';
import { projectChat } from '../engine/cost/projections';
import { kimiOnReferenceMac } from '../engine/testing/kimi';
import { startTestHost } from '../host/testing/host';
import { CATALOGUE, CATALOGUE_IDS } from '../protocol/catalogue';
import { scratchFolder } from '../testing/folders';
import { describeRelease } from './releases';

const mac = { chip: 'm5-max', memoryBytes: 128e9, driveSpeeds: [13.6e9, 7.1e9, 7.1e9, 5.7e9] };

async function planner() {
  const { client } = await startTestHost();
  return (model: string, changes = {}) =>
    client.call('planning.project', { model, ...mac, ...changes });
}

test.each(CATALOGUE_IDS)('the sizes kept for %s add up to its release', (id) => {
  const { trunkBytes, moeLayers, experts, expertBytes } = describeRelease(id).shape;
  const share = (trunkBytes + moeLayers * experts * expertBytes) / CATALOGUE[id].bytes;
  // Packing saves a little, and the embedding is not counted.
  expect(share).toBeGreaterThan(0.94);
  expect(share).toBeLessThan(1);
});

test('the reference Mac gets the projection that the docs give', async () => {
  const plan = await (await planner())('moonshotai/kimi-k3');
  const chat = projectChat(kimiOnReferenceMac(undefined, 'gpu'), { promptTokens: 512 });
  expect(plan).toMatchObject({ budgetBytes: 112e9, secondsToReadPage: chat.secondsToFirstToken });
  expect(plan.tokensPerSecond).toBe(chat.tokensPerSecond);
});

test('memory, drives, the drafter and a smaller model each buy speed', async () => {
  const project = await planner();
  const one = await project('kimi-k3', { driveSpeeds: [7e9] });
  const two = await project('kimi-k3', { driveSpeeds: [7e9, 7e9] });
  expect(one.oneMoreDrive.tokensPerSecond).toBe(two.tokensPerSecond);
  expect(two.tokensPerSecond / one.tokensPerSecond).toBeGreaterThan(1.7);
  expect(two.filesPerNight).toBeGreaterThan(one.filesPerNight);
  const less = await project('kimi-k3', { driveSpeeds: [7e9], memoryBytes: 64e9 });
  expect(less.tokensPerSecond).toBeLessThan(one.tokensPerSecond / 2);
  const drafted = await project('kimi-k3', { driveSpeeds: [7e9, 7e9], drafter: true });
  expect(drafted.filesPerNight).toBeGreaterThan(two.filesPerNight);
  const daily = await project('deepseek-v4-flash', { driveSpeeds: [7e9], memoryBytes: 64e9 });
  expect(daily.tokensPerSecond).toBeGreaterThan(10 * one.tokensPerSecond);
  await expect(project('kimi-k3', { memoryBytes: 2e9 })).rejects.toThrow('needs more memory');
});

test("this computer's plan has its own budget, and the drives that have been measured", async () => {
  const { client } = await startWithTiny();
  await client.call('system.changeSettings', { memoryBytes: 7e8 });
  const [{ drives }] = await client.call('models.list', {});
  const driveSpeeds = drives.map(({ bytesPerSecond }) => bytesPerSecond);
  expect(await client.call('planning.catalogue')).toMatchObject({
    hardware: { driveSpeeds, drivesAssumed: false },
    tokensPerSecond: { 'kimi-k3': null },
  });
  const plan = await client.call('planning.project', { model: 'tiny' });
  expect(plan).toMatchObject({ title: 'tiny', budgetBytes: 7e8, hardware: { driveSpeeds } });
  await expect(client.call('planning.project', { model: 'x' })).rejects.toThrow(/kimi-k3.*tiny/);
});

test('the command prints a projection, and refuses a speed that is none', async () => {
  const run = (flags: string) => runCli(['plan', ...flags.split(' ')], { home: scratchFolder() });
  const { stdout } = await run('kimi-k3 --memory 128GiB --speed 13.6GB --speed 7.1GB/s');
  expect(stdout).toMatch(/^A projection for Kimi K3 .* 128 GB .* 13\.6 GB\/s \+ 7\.1 GB\/s/);
  expect(stdout).toMatch(/one more drive of 7\.1 GB\/s\nTokens a second +[\d.]+ +[\d.]+\n/);
  expect((await run('kimi-k3 --speed 7')).lastLine).toContain('from 1 MB to 1 TB');
});
