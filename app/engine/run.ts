import type { GenerationStats, GenerationStatus } from '../protocol/engine';
import type { Numerics } from '../protocol/gpu';
import type { ModelInfo } from '../protocol/models';
import type { GeneratedToken, Generation, GenerationRequest } from './generation';
import { nowSeconds } from '../base/numbers';
import { checkTokens } from './request-checks';
import { chancesOf, sample } from './sampling';
import type { Owner, SavedState } from './states/saved-states';

type Ending = Pick<Generation, 'finish' | 'stopToken'> | { error: unknown };

/** One request, from its submission to its result. */
export class Run {
  readonly result: Promise<Generation>;
  /** The prompt, then the answer so far. */
  readonly tokens: number[];
  /** The length at which the answer is cut. */
  readonly lastLength: number;
  readonly counts = {
    reusedTokens: 0,
    computedTokens: 0,
    draftedTokens: 0,
    acceptedDrafts: 0,
    bytesRead: 0,
  };
  ending: Ending | null = null;

  /** The engine's sequence while the run is in memory, and how many of the tokens it has seen. */
  sequence: number | null = null;
  computed = 0;
  /** The length of the prefix it was forked from, and of the one it is computing for others. */
  sharedTokens = 0;
  shareAt: number | null = null;
  /** The state it last saved or loaded. */
  saved: SavedState | null = null;

  private readonly startedAt = nowSeconds();
  private firstTokenAt: number | null = null;
  private lastTokenAt = 0;
  private resolve!: (generation: Generation) => void;
  private reject!: (error: unknown) => void;

  constructor(
    readonly request: GenerationRequest,
    private readonly model: Pick<ModelInfo, 'vocabulary' | 'contextLength'>,
    readonly owner: Owner,
    readonly numerics: Numerics,
  ) {
    this.tokens = [...request.prompt];
    this.lastLength = Math.min(request.prompt.length + request.maxTokens, model.contextLength);
    this.result = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
  }

  get promptTokens(): number {
    return this.request.prompt.length;
  }

  get inBackground(): boolean {
    return this.owner.startsWith('job ');
  }

  /** A job sends a request again unless it ended for good, and its saved state then serves it. */
  get mayResume(): boolean {
    const { ending } = this;
    return this.inBackground && (!ending || 'error' in ending || ending.finish === 'aborted');
  }

  get inPrompt(): boolean {
    return this.computed < this.promptTokens;
  }

  /** How many tokens its next step may take: a state can only be kept where a step ends. */
  get readyRows(): number {
    const marks = [...(this.request.saveStatesAt ?? []), this.shareAt ?? 0, this.tokens.length];
    const ahead = marks.filter((mark) => mark > this.computed);
    return Math.min(...ahead) - this.computed;
  }

  leaveMemory(): void {
    this.sequence = null;
    this.computed = 0;
    this.sharedTokens = 0;
    this.shareAt = null;
  }

  /** Samples the next token from the last one's logits. */
  advance(logits: Float32Array): void {
    const { sampling, stopTokens, topChances } = this.request;
    const id = sample(logits, sampling, this.tokens.length);
    if (this.firstTokenAt === null) {
      this.firstTokenAt = nowSeconds();
      this.report({ phase: 'decoding' });
    }
    if (stopTokens.includes(id)) return this.end({ finish: 'stop-token', stopToken: id });
    const chances = topChances === undefined ? {} : { chances: chancesOf(logits, id, topChances) };
    this.append({ id, forced: false, ...chances });
  }

  report(status: GenerationStatus): void {
    try {
      if (!this.ending) this.request.onStatus?.(status);
    } catch (error) {
      this.end({ error });
    }
  }

  /** The first ending stands. The scheduler settles the result once it has tidied up. */
  end(ending: Ending): void {
    this.ending ??= ending;
  }

  settle(): void {
    const ending = this.ending!;
    if ('error' in ending) return this.reject(ending.error);
    this.resolve({ ids: this.tokens.slice(this.promptTokens), ...ending, stats: this.stats() });
  }

  private append(sampled: GeneratedToken): void {
    const queue = [sampled];
    for (const token of queue) {
      if (this.ending) return;
      this.tokens.push(token.id);
      this.lastTokenAt = nowSeconds();
      const verdict = this.request.onToken?.(token);
      if (verdict === 'stop') this.end({ finish: 'stopped' });
      else if (this.tokens.length >= this.lastLength) this.end({ finish: 'length' });
      else if (verdict) {
        checkTokens(verdict.force, this.model.vocabulary);
        queue.push(...verdict.force.map((id) => ({ id, forced: true })));
      }
    }
  }

  private stats(): GenerationStats {
    const now = nowSeconds();
    const generatedTokens = this.tokens.length - this.promptTokens;
    const firstTokenAt = this.firstTokenAt ?? now;
    return {
      ...this.counts,
      bytesRead: Math.round(this.counts.bytesRead),
      promptTokens: this.promptTokens,
      generatedTokens,
      secondsToFirstToken: firstTokenAt - this.startedAt,
      tokensPerSecond:
        generatedTokens > 1 ? (generatedTokens - 1) / (this.lastTokenAt - firstTokenAt) : 0,
      seconds: now - this.startedAt,
      ...this.numerics,
    };
  }
}
