import type { TokenSet } from '../grammar/token-set';
import type { GenerationStats, GenerationStatus } from '../protocol/engine';
import type { Numerics } from '../protocol/gpu';
import type { ModelInfo } from '../protocol/models';
import type { GeneratedToken, Generation, GenerationRequest, Ruling } from './generation';
import { nowSeconds } from '../base/numbers';
import { penalised } from './penalties';
import { checkTokens } from './request-checks';
import { chancesOf, masked, sample } from './sampling';
import { isJob, type Owner } from './states/owner';
import type { SavedState } from './states/saved-states';

type Ending = Pick<Generation, 'finish' | 'stopToken'> | { error: unknown };

/** Background runs get only the steps that interactive ones leave. */
export type Priority = 'interactive' | 'background';

/**
 * A run is `waiting` until admission opens its sequence, and again whenever it is parked. `ended`
 * is final, but the run keeps its sequence until the scheduler has saved or freed it.
 */
export type RunStatus = 'waiting' | 'running' | 'ended';

/** Where a run stands in the engine. */
interface Position {
  /** The engine's sequence, while the run is in memory. */
  sequence: number | null;
  /** How many of the run's tokens the sequence has seen. */
  computed: number;
  /** How many of those it has in common with a held prefix, whose memory is counted once. */
  sharedTokens: number;
  /** The length at which its state is to become a prefix for others. */
  shareAt: number | null;
}

const NOT_IN_MEMORY: Position = { sequence: null, computed: 0, sharedTokens: 0, shareAt: null };

/** One request, from its submission to its result. Only its own methods move it. */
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
  /** The state it last saved or loaded. */
  saved: SavedState | null = null;
  /** Of the wait for its prompt, as last reported. */
  promptShareLeft = 1;

  private position = NOT_IN_MEMORY;
  private ending: Ending | null = null;
  /** What its constraint says of the next token. */
  private ruling: Ruling | null = null;
  private readonly startedAt = nowSeconds();
  private firstTokenAt: number | null = null;
  private lastTokenAt = 0;
  private readonly decoding = { steps: 0, tokens: 0 };
  private resolve!: (generation: Generation) => void;
  private reject!: (error: unknown) => void;

  constructor(
    readonly request: GenerationRequest,
    private readonly model: Pick<ModelInfo, 'vocabulary' | 'contextLength'>,
    readonly priority: Priority,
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

  get status(): RunStatus {
    if (this.ending) return 'ended';
    return this.inMemory ? 'running' : 'waiting';
  }

  get inMemory(): boolean {
    return this.position.sequence !== null;
  }

  get sequence(): number {
    const { sequence } = this.position;
    if (sequence === null) throw new Error('A run that is not in memory has no sequence.');
    return sequence;
  }

  get computed(): number {
    return this.position.computed;
  }

  get sharedTokens(): number {
    return this.position.sharedTokens;
  }

  get shareAt(): number | null {
    return this.position.shareAt;
  }

  /** A job sends a request again unless it ended for good, and its saved state then serves it. */
  get mayResume(): boolean {
    const { ending } = this;
    return isJob(this.owner) && (!ending || 'error' in ending || ending.finish === 'aborted');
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

  /** `sequence` has seen `computed` of its tokens, and is a fork of a held prefix if `shared`. */
  enterMemory(sequence: number, computed: number, shared: boolean): void {
    this.move({ sequence, computed, sharedTokens: shared ? computed : 0 });
    if (this.counts.computedTokens === 0)
      this.counts.reusedTokens = Math.min(computed, this.promptTokens);
  }

  leaveMemory(): void {
    this.move(NOT_IN_MEMORY);
  }

  /** The engine has made that many more rows part of its sequence. */
  commitRows(rows: number): void {
    this.move({ computed: this.computed + rows });
  }

  /** A step after its prompt's has given it that many tokens. */
  countStep(tokens: number): void {
    this.decoding.steps++;
    this.decoding.tokens += tokens;
  }

  planToShare(length: number | null): void {
    this.move({ shareAt: length });
  }

  /** All that it has computed is now held as a prefix. */
  startSharing(): void {
    this.move({ shareAt: null, sharedTokens: this.computed });
  }

  /** Its prefix is no longer held, so all its memory counts as its own. */
  stopSharing(): void {
    this.move({ sharedTokens: 0 });
  }

  /** Samples the next token from the last one's logits. */
  async sampleNext(logits: Float32Array): Promise<void> {
    const { ruling } = this;
    this.ruling = null;
    if (this.firstTokenAt === null) {
      this.firstTokenAt = nowSeconds();
      this.report({ phase: 'decoding' });
    }
    if (ruling?.kind === 'scored') ruling.read(logits);
    else this.draw(logits, ruling?.kind === 'some' ? ruling.allowed : undefined);
    await this.applyConstraint();
  }

  /** Appends what its constraint forces, up to the next choice or the end. */
  async applyConstraint(): Promise<void> {
    const { constraint } = this.request;
    try {
      while (constraint && !this.ruling && !this.ending) {
        const ruling = await constraint.next(this.tokens.slice(this.promptTokens));
        if (ruling.kind === 'complete') this.end({ finish: 'stopped' });
        else if (this.tokens.length >= this.lastLength) this.end({ finish: 'length' });
        else if (ruling.kind === 'forced') {
          checkTokens([ruling.id], this.model.vocabulary);
          this.append({ id: ruling.id, forced: true });
        } else this.ruling = ruling;
      }
    } catch (error) {
      this.end({ error });
    }
  }

  /** Drafts, up to the first that its constraint rules out. */
  async allowedDrafts(drafts: number[]): Promise<number[]> {
    const { constraint } = this.request;
    if (!constraint || drafts.length === 0) return drafts;
    const ids = this.tokens.slice(this.promptTokens);
    // A fault shows when the constraint is next applied.
    const allowed = await constraint.follow([...ids, ...drafts]).catch(() => 0);
    return drafts.slice(0, Math.max(0, allowed - ids.length));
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

  private move(change: Partial<Position>): void {
    this.position = { ...this.position, ...change };
  }

  private draw(logits: Float32Array, allowed?: TokenSet): void {
    const { sampling, stopTokens, topChances, answerStart = this.promptTokens } = this.request;
    const adjusted = penalised(logits, sampling, this.tokens, answerStart);
    const id = sample(allowed ? masked(adjusted, allowed) : adjusted, sampling, this.tokens.length);
    if (stopTokens.includes(id)) return this.end({ finish: 'stop-token', stopToken: id });
    const chances = topChances === undefined ? {} : { chances: chancesOf(logits, id, topChances) };
    this.append({ id, forced: false, ...chances });
  }

  private append(first: GeneratedToken): void {
    const queue = [first];
    for (const token of queue) {
      if (this.ending) return;
      this.tokens.push(token.id);
      this.lastTokenAt = nowSeconds();
      const verdict = this.request.onToken?.(token);
      if (verdict === 'stop') this.end({ finish: 'stopped' });
      else if (this.tokens.length >= this.lastLength) {
        // A constraint may yet find the answer complete.
        if (!this.request.constraint) this.end({ finish: 'length' });
        return;
      } else if (verdict) {
        checkTokens(verdict.force, this.model.vocabulary);
        queue.push(...verdict.force.map((id) => ({ id, forced: true })));
      }
    }
  }

  private stats(): GenerationStats {
    const now = nowSeconds();
    const generatedTokens = this.tokens.length - this.promptTokens;
    const { steps, tokens } = this.decoding;
    const firstTokenAt = this.firstTokenAt ?? now;
    return {
      ...this.counts,
      bytesRead: Math.round(this.counts.bytesRead),
      promptTokens: this.promptTokens,
      generatedTokens,
      ...(steps > 0 && { tokensPerStep: tokens / steps }),
      secondsToFirstToken: firstTokenAt - this.startedAt,
      tokensPerSecond:
        generatedTokens > 1 && this.lastTokenAt > firstTokenAt
          ? (generatedTokens - 1) / (this.lastTokenAt - firstTokenAt)
          : 0,
      seconds: now - this.startedAt,
      ...this.numerics,
    };
  }
}
