import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { TaskThread } from '../base/task-thread';
import { readSpelling } from './byte-level';
import { usingFile } from './files';
import { NO_BYTES, type TokenBytes } from './stream-decoder';
import type * as worker from './tokenizer.worker';
import { PromptTooLong, type ContextLimit } from './validation';
import type { TokenList } from './vocabulary';

/** An id, or text that is encoded alone and never merges with its neighbours. */
export type Segment = number | string;

/** Put inside a control token's spelling to keep it text. */
const GUARD = `\uFDD0${randomUUID()}`;

const thread = new TaskThread<typeof worker>('tokenizer', { idleSeconds: Infinity });
const forgotten = new FinalizationRegistry<string>((key) => {
  // A thread that has failed holds nothing.
  thread.run('unload', key).catch(() => {});
});

const escapeRegExp = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');

function sentencePieceBytes(piece: string): Uint8Array {
  const byte = /^<0x([0-9A-F]{2})>$/.exec(piece);
  return byte ? Buffer.from(byte[1]!, 'hex') : Buffer.from(piece.replaceAll('▁', ' '));
}

/** Loading takes seconds and encoding can, so both happen in a thread that all tokenizers share. */
export class Tokenizer {
  /** The control tokens that the file itself lists, by spelling. */
  readonly control: Map<string, number>;
  readonly bytesOf: TokenBytes;
  /** One more than the highest id. */
  readonly size: number;
  private readonly controlStart: RegExp;

  static async load(folder: string, format: worker.TokenizerSource['format']): Promise<Tokenizer> {
    const source = { key: randomUUID(), format, path: join(folder, format), guard: GUARD };
    return new Tokenizer(source, await usingFile(source.path, () => thread.run('load', source)));
  }

  private constructor(
    private readonly source: worker.TokenizerSource,
    { spellings, byteLevel, added }: TokenList,
  ) {
    forgotten.register(this, source.key);
    this.size = added.reduce((size, { id }) => Math.max(size, id + 1), spellings.length);
    const controls = added.filter(({ isControl }) => isControl);
    this.control = new Map(controls.map(({ content, id }) => [content, id]));
    const patterns = controls.map(({ content }) => escapeRegExp(content));
    this.controlStart = new RegExp(`(?=${patterns.join('|') || '$'}).`, 'gsu');
    const addedBytes = new Map(
      added.map(({ id, content, isControl }) => [id, isControl ? NO_BYTES : Buffer.from(content)]),
    );
    const spelledBytes = byteLevel ? readSpelling : sentencePieceBytes;
    this.bytesOf = (id) => addedBytes.get(id) ?? spelledBytes(spellings[id] ?? '');
  }

  /** Makes any spellings of `control` in `text` encode as ordinary text. */
  guard(text: string): string {
    return text.replace(this.controlStart, `$&${GUARD}`);
  }

  /**
   * Spellings of `control` that are not guarded become their tokens. Input far past `context` is
   * refused before it is all encoded; the caller still checks the length of what it gets.
   */
  async encode(
    segments: readonly Segment[],
    {
      addSpecialTokens = false,
      context,
    }: { addSpecialTokens?: boolean; context?: ContextLimit } = {},
  ): Promise<number[]> {
    const texts = segments.filter((segment) => typeof segment === 'string');
    const maxTokens = context?.contextLength ?? Infinity;
    const encoded = await thread.run('encode', {
      source: this.source,
      texts,
      addSpecialTokens,
      maxTokens,
    });
    if (!encoded) throw new PromptTooLong(context!);
    let next = 0;
    return segments.flatMap((segment) =>
      typeof segment === 'string' ? encoded[next++]! : segment,
    );
  }
}
