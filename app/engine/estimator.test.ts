import { expect, test } from 'vitest';
import { testContext } from '../host/testing/host';
import { machineFigures } from '../protocol/gpu';
import { Calibrations } from './cost/calibrations';
import { Estimator } from './estimator';
import { roomForRows, spareBytes } from './memory/plan';
import { kimiOnReferenceMac } from './testing/kimi';

const { shape } = kimiOnReferenceMac();
const subject = { shape, info: { revision: 'revision', drives: [] } };
const system = { settings: () => ({ threads: 2, memoryBytes: 112e9 }) };
const figures = (rate) =>
  Object.fromEntries(machineFigures.keyof().options.map((name) => [name, rate]));

function estimatorWith(workingSetBytes, sharesMemory) {
  const speeds = { cpu: figures(1e11), gpu: figures(1e13) };
  const measured = { sharesMemory, largestBufferBytes: 4e9, threads: 2, speeds };
  const gpu = { ready: () => ({ state: 'ready', workingSetBytes, measured }) };
  const estimator = new Estimator(
    system,
    gpu,
    new Calibrations(testContext().database),
    () => ({}),
  );
  return (limits) => estimator.basis(subject, limits, 0);
}

test("the first estimate on either device comes from the GPU's test", () => {
  const basisFor = estimatorWith(115e9, true);
  expect(basisFor({ device: 'cpu' })).toMatchObject({ machine: figures(1e11), calibrated: true });
  expect(basisFor({ device: 'cpu', threads: 1 }).machine.flopsPerSecond).toBe(0.5e11);
  // A single row's trunk stays on the CPU.
  expect(basisFor({ device: 'gpu' }).machine).toEqual({
    ...figures(1e13),
    memoryBytesPerSecond: 1e11,
  });
});

test('sequences and rows stay within a card, and everything within what a Mac can wire', () => {
  const onCard = estimatorWith(24e9, false)({ device: 'gpu' }).allowance;
  expect(spareBytes(shape, onCard)).toBe(24e9 * 0.9 - 12e9 - 2 ** 31);
  expect(roomForRows(shape, onCard, 0)).toBe(2e9);
  expect(estimatorWith(96e9, true)({ device: 'gpu' }).allowance.budget).toBe(96e9);
  expect(estimatorWith(96e9, true)({ device: 'cpu' }).allowance.budget).toBe(112e9);
});
