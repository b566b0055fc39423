import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { native, type EngineOptions, type ModelLayout } from '../../addon';
import { floatsOf, readTensors } from '../../synthetic/testing/safetensors';
import { gpuFiles } from '../files';

const AMPLE = 2 ** 40;

export interface Setup extends Partial<EngineOptions> {
  /** `everything` uses the GPU even where the CPU is faster. */
  device: 'cpu' | 'gpu' | 'everything';
  bufferBytes?: number;
  patienceSeconds?: number;
}

/** An engine that keeps all weights in memory. */
export async function openEngine(layout: ModelLayout, setup: Setup) {
  const { device, bufferBytes = 2 ** 24, patienceSeconds = 60, ...options } = setup;
  const engine = new (native().Engine)(layout, { threads: 2, ...options });
  await engine.setBudget({
    residentTrunkBytes: AMPLE,
    trunkBufferBytes: 0,
    expertCacheBytes: AMPLE,
    expertBufferBytes: 32 * engine.weightSizes.expertBytes,
  });
  const gpu = { ...gpuFiles(), bufferBytes, patienceSeconds, everything: device === 'everything' };
  await engine.setGpu(device === 'cpu' ? null : gpu);
  return engine;
}

/** Every token's logits, from one step. */
export async function logitsOf(layout: ModelLayout, tokens: number[], setup: Setup) {
  const engine = await openEngine(layout, setup);
  await engine.create(0);
  const entry = { sequence: 0, tokens: Int32Array.from(tokens), logitRows: tokens.length };
  const [logits] = await engine.step([entry]);
  const { gpu } = engine.counters();
  await engine.close();
  return { logits: logits!, gpu };
}

export const median = (values: number[]) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]!;

function logSoftmax(row: Float32Array) {
  const largest = row.reduce((a, b) => Math.max(a, b));
  const total = row.reduce((sum, logit) => sum + Math.exp(logit - largest), 0);
  return Float64Array.from(row, (logit) => logit - largest - Math.log(total));
}

function compareRow(actual: Float32Array, expected: Float32Array) {
  const top = (row: Float32Array) => row.indexOf(row.reduce((a, b) => Math.max(a, b)));
  const [p, q] = [logSoftmax(expected), logSoftmax(actual)];
  return {
    error: expected.reduce((most, logit, id) => Math.max(most, Math.abs(logit - actual[id]!)), 0),
    sameTop: top(actual) === top(expected),
    divergence: p.reduce((sum, logP, id) => sum + Math.exp(logP) * (logP - q[id]!), 0),
  };
}

/** A position's error is that of its worst logit. The divergence is Kullback-Leibler's, in nats. */
export function compareLogits(actual: Float32Array, expected: Float32Array, positions: number) {
  const width = expected.length / positions;
  const rows = Array.from({ length: positions }, (_, position) => {
    const rowOf = (all: Float32Array) => all.subarray(position * width, (position + 1) * width);
    return compareRow(rowOf(actual), rowOf(expected));
  });
  const errors = rows.map(({ error }) => error);
  return {
    medianError: median(errors),
    largestError: Math.max(...errors),
    sameTopToken: rows.filter(({ sameTop }) => sameTop).length / positions,
    meanDivergence: rows.reduce((sum, { divergence }) => sum + divergence, 0) / positions,
  };
}

/** A prompt of a fixture, with the reference's logits and its experts by layer. */
export function tinyCase(fixture: string, name: string, denseLayers = 1) {
  const { cases } = JSON.parse(readFileSync(join(fixture, 'expected/cases.json'), 'utf8'));
  const tokens: number[] = cases.find((each: { name: string }) => each.name === name).tokens;
  const outputs = readTensors(join(fixture, 'expected/outputs.safetensors'));
  const { shape, buffer } = outputs[`${name}.expert_ids`]!;
  const [, layers, ranks] = shape as [number, number, number];
  const routes = Array.from({ length: layers }, (_, layer) =>
    new Uint32Array(buffer).filter((_, at) => Math.floor(at / ranks) % layers === layer),
  );
  const logits = Float32Array.from(floatsOf(outputs[`${name}.logits`]!));
  const dense = Array.from({ length: denseLayers }, () => new Uint32Array());
  return { tokens, logits, forcedRoutes: [...dense, ...routes] };
}
