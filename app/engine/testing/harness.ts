import {
  closeSync,
  cpSync,
  openSync,
  readFileSync,
  readSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { startGpu } from '../../gpu/service';
import { testContext } from '../../host/testing/host';
import { startModels } from '../../models/service';
import { makeDrives } from '../../models/testing/install';
import { blobsOf } from '../../store/layer-table';
import { startSystem } from '../../system/service';
import { fixtures, scratchFolder, tinyCheckpoint, tinyDrafter } from '../../testing/folders';
import { startText } from '../../text/service';
import { modelShape } from '../../checkpoint/shape';
import type { Generate, GenerationRequest } from '../generation';
import { spareBytes } from '../memory/plan';
import { processBytes } from '../memory/process-size';
import { native } from '../../addon';
import { startEngine } from '../service';

const call = { signal: new AbortController().signal, report: () => {} };

/** The fixture's prompts by name: `p1`, `p7`, `p70` and `p200`. */
export const cases: Record<string, { tokens: number[]; greedy_tokens: number[] }> =
  Object.fromEntries(
    JSON.parse(readFileSync(join(fixtures, 'tiny/expected/cases.json'), 'utf8')).cases.map(
      (item: { name: string }) => [item.name, item],
    ),
  );

/** The engine and the services under it. Pass `home` again, after `stop`, for a restart. */
export function startServices(home?: string) {
  const context = testContext({ home });
  const system = startSystem(context);
  const models = startModels(context, { system });
  const text = startText(context, { models });
  const engine = startEngine(context, { system, models, gpu: startGpu(context), text });
  let stopping: Promise<void> | undefined;
  const stop = () =>
    (stopping ??= (async () => {
      for (const service of [engine, text, models, system]) await service.stop();
      context.database.close();
    })());
  onTestFinished(stop);

  async function install(
    name: string,
    { drives = 1, copies = 1, folder = tinyCheckpoint, drafter = false } = {},
  ) {
    const source = { kind: 'folder' as const, folder };
    const input = { source, name, drives: makeDrives(drives), copies, maxBytesPerSecond: 0 };
    await models.handlers['models.install'](input, call);
    const installed = await models.handlers['models.wait']({ name }, call);
    return drafter ? installDrafter(name) : installed;
  }

  async function installDrafter(name: string, folder = tinyDrafter) {
    await models.handlers['models.installDrafter'](
      { name, source: { kind: 'folder', folder } },
      call,
    );
    return models.handlers['models.wait']({ name }, call);
  }

  async function layoutOf(name: string) {
    const opened = await models.open(name, { onDrive: () => {}, onRevoke: async () => {} });
    opened.close();
    return opened.layout;
  }

  return {
    context,
    models,
    text,
    engine,
    stop,
    install,
    installDrafter,
    layoutOf,
    call,
    changeSettings: (changes: object) => system.handlers['system.changeSettings'](changes, call),

    /** Pins the process's own size, as tiny weighs less than its jitter. */
    async measureMemory(name = 'tiny') {
      const rss = vi.spyOn(process.memoryUsage, 'rss').mockReturnValue(1e6);
      onTestFinished(() => rss.mockRestore());
      await engine.unload();
      const layout = await layoutOf(name);
      const probe = new (native().Engine)(layout, { threads: 1 });
      const shape = modelShape(layout.architecture, probe.weightSizes);
      await probe.close();
      const floor = -spareBytes(shape, { budget: 0, base: processBytes(), expertCacheLimit: 0 });
      return { shape, budgetSparing: (bytes: number) => Math.ceil(floor + bytes) };
    },

    /** Flips a bit of a blob on its drive, until `restore`. */
    async damage(name: string, layer: number, blob: number) {
      const { layers, drives } = await layoutOf(name);
      const table = { ...layers[layer]!, drives: drives.map(({ folder }) => folder) };
      const { driveId: folder, offset } = blobsOf(table)[blob]!.extents[0]!;
      const flip = () => {
        const file = openSync(join(folder, table.files[0]!), 'r+');
        const byte = Buffer.alloc(1);
        readSync(file, byte, 0, 1, offset);
        writeSync(file, Buffer.of(byte[0]! ^ 1), 0, 1, offset);
        closeSync(file);
      };
      flip();
      return { folder, restore: flip };
    },
  };
}

export async function startWithTiny(options?: {
  drives?: number;
  copies?: number;
  drafter?: boolean;
}) {
  const services = startServices();
  await services.changeSettings({ threads: 1 });
  return { ...services, tiny: await services.install('tiny', options) };
}

/** A copy of one of the small standard models, with these changes to its config. */
export function alteredDecoder(name: string, changes: object) {
  const folder = scratchFolder();
  cpSync(join(fixtures, 'decoders', name), folder, { recursive: true });
  const path = join(folder, 'config.json');
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...changes }));
  return folder;
}

export function request(prompt: number[], changes: Partial<GenerationRequest> = {}) {
  const sampling = { temperature: 0.9, topP: 0.95, seed: 7 };
  return { model: 'tiny', prompt, maxTokens: 12, stopTokens: [], sampling, ...changes };
}

/** An answer with its tokens' log-probabilities, which tell states apart where the ids might not. */
export async function answer(generate: Generate, asked: GenerationRequest) {
  const chances: unknown[] = [];
  const { ids, ...rest } = await generate({
    ...asked,
    topChances: 3,
    onToken(token) {
      chances.push(token.chances);
      return asked.onToken?.(token);
    },
  });
  return { ...rest, ids, output: { ids, chances } };
}

/** Every prompt row's logits, as bytes. */
export async function promptLogits(generate: Generate, asked: GenerationRequest) {
  const parts: Buffer[] = [];
  await generate({
    ...asked,
    async onPromptLogits(rows) {
      parts.push(Buffer.from(rows.slice().buffer));
      await asked.onPromptLogits?.(rows);
    },
  });
  return Buffer.concat(parts);
}

/** Every position of a prompt: a step ends at each. */
export function everyLength(prompt: number[]) {
  return prompt.map((_, index) => index + 1);
}

export function deferred() {
  let resolve!: () => void;
  const promise = new Promise<void>((done) => (resolve = done));
  return { promise, resolve };
}
