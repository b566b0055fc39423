import type { ModelText } from '../../text/model-text';
import type { MachineFigures } from '../../protocol/gpu';
import type { LoadedModel } from '../loaded-model';
import { sequenceBytes, workBytes } from '../memory/footprint';
import { commonLength } from '../../base/numbers';
import { chancesOf, likeliest } from '../sampling';

/** It sees the last 256 to 512 of the large model's tokens. */
const WINDOW_TOKENS = 512;
/** The most of its own tokens that this text may take: its vocabulary may cut the text finer. */
const MAX_TOKENS = 2 * WINDOW_TOKENS;
const STEP_ROWS = 64;
/** More text may change how the last few tokens are cut, so those are never kept. */
const UNSETTLED_TOKENS = 4;
/** It stops at the first token that it gives less than this chance. */
const MIN_CONFIDENCE = 0.5;

/** A small model, wholly in memory, that guesses a large one's next tokens through their text. */
export class SmallModel {
  readonly reservedBytes: number;
  private readonly expertBytes: number;
  private settled: { sequence: number; tokens: number[] } | null = null;

  constructor(
    readonly model: LoadedModel,
    private readonly own: ModelText,
    private readonly target: ModelText,
  ) {
    const { shape } = model;
    this.expertBytes = shape.moeLayers * shape.experts * shape.expertBytes;
    const weights = shape.fixedBytes + shape.trunkBytes + this.expertBytes;
    const buffers = shape.chosenExperts * shape.expertBytes + shape.workBytes;
    const rows = workBytes(shape, { count: STEP_ROWS, withLogits: 1, fresh: false });
    this.reservedBytes = weights + buffers + rows + sequenceBytes(shape, MAX_TOKENS + STEP_ROWS);
  }

  /** About what one of its steps takes. */
  stepSeconds(machine: MachineFigures): number {
    const { trunkBytes, moeLayers, chosenExperts, expertBytes } = this.model.shape;
    return (trunkBytes + moeLayers * chosenExperts * expertBytes) / machine.memoryBytesPerSecond;
  }

  async propose(tokens: readonly number[], count: number, signal: AbortSignal): Promise<number[]> {
    const half = WINDOW_TOKENS / 2;
    const start = Math.max(0, Math.floor(tokens.length / half) - 1) * half;
    const context = await this.own.encodePrompt(textOf(this.target, tokens.slice(start)));
    const longest = Math.min(MAX_TOKENS, this.model.info.contextLength - count);
    if (context.length === 0 || context.length > longest) return [];

    await this.keepInMemory();
    const settled = await this.settle(context.slice(0, -UNSETTLED_TOKENS), signal);
    if (signal.aborted) return [];
    const guesses = await this.guess(settled.sequence, context.slice(settled.tokens.length), count);
    // The guesses are read after the context, as a word's leading space may depend on it.
    const parser = this.own.plainParser();
    parser.push(context.at(-1)!);
    const text = guesses.map((id) => parser.push(id).answer).join('');
    return (await this.target.encode(text)).slice(0, count);
  }

  private keepInMemory(): Promise<void> {
    const { shape } = this.model;
    return this.model.setWeights({
      residentTrunkBytes: shape.trunkBytes,
      trunkBufferBytes: 0,
      expertCacheBytes: this.expertBytes,
      expertBufferBytes: shape.chosenExperts * shape.expertBytes,
    });
  }

  /** Brings the lasting sequence up to these tokens, starting again if it has others. */
  private async settle(
    tokens: number[],
    signal: AbortSignal,
  ): Promise<{ sequence: number; tokens: number[] }> {
    const { engine } = this.model;
    let { settled } = this;
    if (!settled || commonLength(settled.tokens, tokens) < settled.tokens.length) {
      if (settled) await engine.free(settled.sequence);
      settled = this.settled = { sequence: this.model.newSequenceId(), tokens: [] };
      await engine.create(settled.sequence);
    }
    while (settled.tokens.length < tokens.length && !signal.aborted) {
      const next = tokens.slice(settled.tokens.length, settled.tokens.length + STEP_ROWS);
      await this.feed(settled.sequence, next, 0);
      settled.tokens.push(...next);
    }
    return settled;
  }

  private async guess(source: number, unsettled: number[], count: number): Promise<number[]> {
    const sequence = this.model.newSequenceId();
    await this.model.engine.fork(source, sequence);
    const guesses: number[] = [];
    for (let next = unsettled; guesses.length < count; next = guesses.slice(-1)) {
      const logits = await this.feed(sequence, next, 1);
      const id = likeliest(logits);
      if (Math.exp(chancesOf(logits, id, 0).logProbability) < MIN_CONFIDENCE) break;
      guesses.push(id);
    }
    await this.model.engine.free(sequence);
    return guesses;
  }

  private async feed(sequence: number, tokens: number[], logitRows: number): Promise<Float32Array> {
    const { engine, info } = this.model;
    const entry = { sequence, tokens: Int32Array.from(tokens), logitRows };
    // An answer never waits for a drive that only the small model needs.
    const onWaiting = (folder: string | null): void => void (folder && engine.stop(sequence));
    const [logits] = await this.model.step([entry], { onWaiting });
    if (!logits) throw new Error(`A drive of ${info.name} is missing.`);
    await engine.commit([tokens.length]);
    return logits;
  }
}

function textOf(text: ModelText, ids: readonly number[]): string {
  const parser = text.plainParser();
  return ids.map((id) => parser.push(id).answer).join('');
}
