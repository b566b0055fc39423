import Anthropic from '@anthropic-ai/sdk';
import { request, type IncomingHttpHeaders } from 'node:http';
import { text } from 'node:stream/consumers';
import OpenAI from 'openai';
import { onTestFinished, vi } from 'vitest';
import { writeTalkativeModel } from '../../chat/testing/talkative';
import * as engineModule from '../../engine/service';
import { startTestHost } from '../../host/testing/host';
import { installThrough } from '../../models/testing/install';
import { scratchFolder, tinyCheckpoint } from '../../testing/folders';

export const chat = (content = 'Hello') => ({
  model: 'tiny',
  messages: [{ role: 'user' as const, content }],
  max_tokens: 12,
  seed: 1,
});

/** A server on a free loopback port with one model: by default a tiny that never stops talking. */
export async function serving({
  name = 'tiny',
  folder = writeTalkativeModel(tinyCheckpoint, scratchFolder()),
  apiKey = null as string | null,
} = {}) {
  const started = vi.spyOn(engineModule, 'startEngine');
  const host = await startTestHost();
  const engine: engineModule.EngineService = started.mock.results.at(-1)!.value;
  started.mockRestore();
  const model = await installThrough(host.client, { name, folder, drives: 2 });
  const { url } = await host.client.call('api.configure', { enabled: true, port: 0, apiKey });
  const openai = new OpenAI({ baseURL: url, apiKey: apiKey ?? 'none', maxRetries: 0 });
  const anthropic = new Anthropic({
    baseURL: new URL(url!).origin,
    apiKey: apiKey ?? 'none',
    authToken: null,
    maxRetries: 0,
  });
  return { ...host, engine, model, openai, anthropic, url: url! };
}

/** Makes every request as slow as a large model's prompt, until `release`. */
export function holdEngine(engine: engineModule.EngineService) {
  const { generate } = engine;
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  const held = vi.spyOn(engine, 'generate').mockImplementation(async (request) => {
    await released;
    return generate(request);
  });
  onTestFinished(release);
  return { release, requests: () => held.mock.calls.map(([request]) => request) };
}

/** For what the official client would never send. */
export function send(url: string, body?: string | Buffer, headers: IncomingHttpHeaders = {}) {
  return new Promise<{ status?: number; error?: Record<string, string> }>((resolve, reject) => {
    const method = body === undefined ? 'GET' : 'POST';
    request(url, { method, headers }, async (response) =>
      resolve({ status: response.statusCode, error: JSON.parse(await text(response)).error }),
    )
      .on('error', reject)
      .end(body);
  });
}

export async function collect<Item>(stream: AsyncIterable<Item>) {
  const items: Item[] = [];
  for await (const item of stream) items.push(item);
  return items;
}

export const soon = <Result>(check: () => Result | Promise<Result>) =>
  vi.waitFor(check, { timeout: 60_000, interval: 20 });
