import type { Constraint, Ruling } from '../engine/generation';
import { textTokensAnd } from '../grammar/grammar';
import type { ModelText } from '../text/model-text';
import type { ReplyFormat } from './reply-reader';

/** The tokens around a reply's reasoning. */
interface Frame {
  opening: readonly number[];
  /** The control token with which the model ends its reasoning. */
  closer: number;
  /** From there to the answer. */
  bridge: number[];
}

/** Lets the model reason freely, if it is to reason, and then holds its answer to a constraint. */
export class ReasoningFirst implements Constraint {
  private readonly frame: Frame | null = null;

  constructor(
    private readonly text: ModelText,
    { prompt, format, thinking }: ReplyFormat & { thinking: boolean },
    private readonly answer: Constraint,
  ) {
    if (format === 'plain') return;
    const parser = text.chatParser(prompt);
    if (!parser.reasoning && !(thinking && text.reasons)) return;
    const ending = parser.reasoningEnd();
    const [closer, ...bridge] = ending.slice(
      ending.findIndex((id) => text.bytesOf(id).length === 0),
    );
    this.frame = { opening: parser.reasoning ? [] : text.reasoningStart, closer: closer!, bridge };
  }

  /** Where in a reply its answer begins. Infinity while it reasons. */
  answerStart(ids: readonly number[]): number {
    if (!this.frame) return 0;
    const closedAt = ids.indexOf(this.frame.closer, this.frame.opening.length);
    return closedAt < 0 ? Infinity : closedAt + 1 + this.frame.bridge.length;
  }

  async next(ids: readonly number[]): Promise<Ruling> {
    const start = this.answerStart(ids);
    if (ids.length >= start) return this.answer.next(ids.slice(start));
    const { opening, closer, bridge } = this.frame!;
    const id = start === Infinity ? opening[ids.length] : bridge.at(ids.length - start);
    if (id !== undefined) return { kind: 'forced', id };
    // Any other control token would end the reply, or start a tool call, with no answer.
    return { kind: 'some', allowed: await textTokensAnd(this.text, closer) };
  }

  async follow(ids: readonly number[]): Promise<number> {
    const start = this.answerStart(ids);
    return ids.length <= start ? ids.length : start + (await this.answer.follow(ids.slice(start)));
  }
}
