import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startTestHost } from '../../host/testing/host';
import { makeDrives } from '../../models/testing/install';
import type { CallInput } from '../../protocol/client';
import type { ModelSource } from '../../protocol/models';
import { floatsOf, readTensors } from '../../synthetic/testing/safetensors';
import { fixtures, scratchFolder } from '../../testing/folders';

export const TOLERANCE = 1e-3;

/** The prompts of a fixture, with what its makers' model makes of them. */
export function tinyCases(fixture = 'tiny') {
  const expected = join(fixtures, fixture, 'expected');
  const { cases } = JSON.parse(readFileSync(join(expected, 'cases.json'), 'utf8'));
  const outputs = readTensors(join(expected, 'outputs.safetensors'));
  return cases.map(({ name, tokens, greedy_tokens: greedy }) => {
    return { name, tokens, greedy, logits: floatsOf(outputs[`${name}.logits`]) };
  });
}

export const readLogits = (file: string) =>
  new Float32Array(new Uint8Array(readFileSync(file)).buffer);

/** NaN if either has one, or if their lengths differ. */
export function largestError(actual: Float32Array | number[], expected: number[]) {
  if (actual.length !== expected.length) return NaN;
  return expected.reduce(
    (largest, value, at) => Math.max(largest, Math.abs(value - actual[at])),
    0,
  );
}

/** Installs a checkpoint on four folders as a user would, under the name `model`. */
export async function installed(from: string | ModelSource) {
  const host = await startTestHost();
  const source = typeof from === 'string' ? { kind: 'folder' as const, folder: from } : from;
  await host.client.call('models.install', { source, name: 'model', drives: makeDrives(4) });
  await host.client.call('models.wait', { name: 'model' });
  const greedy = async (input: CallInput<'text.generate'>['input'], maxTokens: number) => {
    const logitsFile = join(scratchFolder(), 'logits');
    const request = { model: 'model', input, maxTokens, sampling: { temperature: 0 }, limits: {} };
    const generated = await host.client.call('text.generate', { ...request, logitsFile });
    return { ...generated, logits: readLogits(logitsFile) };
  };
  return { ...host, greedy };
}
