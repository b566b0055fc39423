import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { clamp } from '../base/numbers';
import { TaskThread } from '../base/task-thread';
import type { EmbedderInfo } from '../protocol/embedding';
import type * as Tasks from './embedding.worker';
import type { EncoderSpec } from './spec';

const thread = new TaskThread<typeof Tasks>('embedding', { idleSeconds: 300 });
/** Most cores stay with the big model. */
const THREADS = clamp(Math.floor(availableParallelism() / 4), 1, 4);

export interface Manifest {
  /** Names the vectors that it makes. */
  id: string;
  info: EmbedderInfo;
  spec: EncoderSpec;
  hashes: Record<string, string>;
  /** The cosine that it gives a question and a passage on another subject. */
  unrelated: number;
}

export async function hashOfFile(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const block of createReadStream(path, { highWaterMark: 2 ** 20 })) {
    hash.update(block as Buffer);
  }
  return hash.digest('hex');
}

/** One vector of the length 1, from the last layer's rows. */
function pool(rows: Float32Array, { width, pooling }: EncoderSpec): Float32Array {
  const pooled = new Float32Array(width);
  const end = pooling === 'first' ? width : rows.length;
  for (let at = 0; at < end; at++) pooled[at % width]! += rows[at]!;
  const length = Math.hypot(...pooled);
  return pooled.map((value) => value / length);
}

/** An installed embedding model. A text's vector does not depend on what else is embedded. */
export class Embedder {
  private readonly model: Tasks.Model;
  private checked: Promise<void> | undefined;
  /** A draft is searched for again whenever anything about it changes. */
  private readonly queries = new LRUCache<string, Float32Array>({ max: 8 });

  constructor(
    readonly folder: string,
    readonly manifest: Manifest,
  ) {
    this.model = { folder, spec: manifest.spec, threads: THREADS };
  }

  async embedQuery(query: string): Promise<Float32Array> {
    const { model } = this;
    const text = model.spec.prefixes.query + query;
    const vector =
      this.queries.get(query) ??
      pool(await this.ifIntact(thread.run('runWhole', { model, text })), model.spec);
    this.queries.set(query, vector);
    return vector;
  }

  async embedPassage(text: string): Promise<Float32Array> {
    return this.encode((await this.tokenize(this.model.spec.prefixes.passage + text)).ids);
  }

  tokenize(text: string): Promise<Tasks.Tokens> {
    return this.ifIntact(thread.run('tokenize', { model: this.model, text }));
  }

  /** A task for each layer, so that a query waits for one layer and not for a whole passage. */
  async encode(ids: number[]): Promise<Float32Array> {
    const { model } = this;
    let rows = await thread.run('rowsOf', { model, ids });
    for (let layer = 0; layer < model.spec.layers; layer++) {
      rows = await thread.run('runLayer', { model, layer, rows });
    }
    return pool(rows, model.spec);
  }

  /** The files are checked once, while they load. Damage explains a failure better than that does. */
  private async ifIntact<Result>(task: Promise<Result>): Promise<Result> {
    await Promise.allSettled([task, (this.checked ??= this.check())]);
    await this.checked;
    return task;
  }

  private async check(): Promise<void> {
    for (const [name, hash] of Object.entries(this.manifest.hashes)) {
      if ((await hashOfFile(join(this.folder, name)).catch(() => null)) === hash) continue;
      throw new Error(`The embedding model's ${name} is damaged or missing. Install it again.`);
    }
  }
}
