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

/** A query never waits behind a passage. Only `quick` holds the tokenizer. */
const quick = new TaskThread<typeof Tasks>('embedding', { idleSeconds: 300 });
const bulk = new TaskThread<typeof Tasks>('embedding', { idleSeconds: 10 });
/** Most cores stay with the big model. */
const BULK_THREADS = clamp(Math.floor(availableParallelism() / 4), 1, 4);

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

/** An installed embedding model. A text's vector does not depend on what else is embedded. */
export class Embedder {
  private checked: Promise<void> | undefined;
  /** A draft is searched for again whenever anything about it changes. */
  private readonly queries = new LRUCache<string, Float32Array>({ max: 8 });

  constructor(
    readonly folder: string,
    readonly manifest: Manifest,
  ) {}

  async embedQuery(query: string): Promise<Float32Array> {
    const known = this.queries.get(query);
    if (known) return known;
    const { ids } = await this.tokenize(this.manifest.spec.prefixes.query + query);
    const vector = await quick.run('encode', { ...this.files(), ids, threads: 1 });
    this.queries.set(query, vector);
    return vector;
  }

  async embedPassage(text: string): Promise<Float32Array> {
    return this.encode((await this.tokenize(this.manifest.spec.prefixes.passage + text)).ids);
  }

  async tokenize(text: string): Promise<Tasks.Tokens> {
    this.checked ??= this.check();
    const tokens = quick.run('tokenize', { ...this.files(), text });
    // Damage explains a failure better than the failure does.
    await Promise.allSettled([tokens, this.checked]);
    await this.checked;
    return tokens;
  }

  encode(ids: number[]): Promise<Float32Array> {
    return bulk.run('encode', { ...this.files(), ids, threads: BULK_THREADS });
  }

  private files(): Tasks.ModelFiles {
    return { folder: this.folder, spec: this.manifest.spec };
  }

  private async check(): Promise<void> {
    for (const [name, hash] of Object.entries(this.manifest.hashes)) {
      if ((await hashOfFile(join(this.folder, name)).catch(() => null)) === hash) continue;
      throw new Error(`The embedding model's ${name} is damaged or missing. Install it again.`);
    }
  }
}
