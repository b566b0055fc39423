import type {
  Constraint,
  Generate,
  GeneratedToken,
  Generation,
  GenerationRequest,
  TokenVerdict,
} from '../engine/generation';
import type { GenerationStats } from '../protocol/engine';
import type { Finish } from '../protocol/text';
import type { ModelText } from '../text/model-text';
import { ReplyReader, type ReplyFormat, type ReplyPart } from './reply-reader';

export interface CompletionRequest
  extends Omit<GenerationRequest, 'stopTokens' | 'onToken'>, ReplyFormat {
  /** Is given all the reply's ids, with any that were `sampled`. */
  constraint?: Constraint;
  /** Past this many the reasoning is ended for the model. */
  maxReasoningTokens?: number;
  /** Aborting it ends the reasoning at the next token. */
  answerNow?: AbortSignal;
  /** The ids of an earlier run of this request, to go on from. `maxTokens` counts them. */
  sampled?: readonly number[];
  /**
   * Gets each addition. Stored whole, they are a `sampled` that resumes to the same reply. On
   * resuming, the first has no ids and all the text so far.
   */
  onUpdate?: (addition: ReplyPart) => void;
}

/** The whole reply, with any `sampled` ids and without the stop token. */
export interface Completion extends ReplyPart {
  reasoningTokens: number;
  finish: Finish;
  /** The one that ended it. `ids` includes it, and `answer` does not. */
  stopString: string | null;
  /** If so, `ids` includes calls that `toolCalls` does not. */
  droppedCalls: boolean;
  /** Of this run alone; null if the reply was complete without running the model. */
  stats: GenerationStats | null;
}

class CompletionRun {
  private readonly reader: ReplyReader;
  private forcedLeft = 0;
  private hasSampled = false;

  constructor(
    private readonly text: ModelText,
    private readonly request: CompletionRequest,
  ) {
    this.reader = new ReplyReader(text, request);
  }

  async run(generate: Generate): Promise<Completion> {
    const { reader, request } = this;
    for (const id of request.sampled ?? []) reader.push(id);
    if (reader.whole.ids.length > 0) request.onUpdate?.({ ...reader.take(), ids: [] });
    for (const id of this.dueTokens()) reader.push(id);
    this.publish();
    if (reader.isOver) return this.finish('stopped', null);
    const earlier = [...reader.whole.ids];
    const { constraint } = request;
    if ((await constraint?.next(earlier))?.kind === 'complete') return this.finish('stopped', null);
    if (earlier.length > 0 && this.tokensLeft() <= 0) return this.finish('length', null);

    const { finish, stats } = await generate({
      ...request,
      prompt: [...request.prompt, ...earlier],
      answerStart: request.prompt.length,
      constraint: constraint && {
        next: (ids) => constraint.next([...earlier, ...ids]),
        follow: async (ids) => (await constraint.follow([...earlier, ...ids])) - earlier.length,
      },
      maxTokens: this.tokensLeft(),
      stopTokens: this.text.stopIds,
      onToken: (token) => this.onToken(token),
    });
    return this.finish(finish, stats);
  }

  private onToken({ id, forced, chances }: GeneratedToken): TokenVerdict {
    this.reader.push(id, chances);
    // Forced tokens are published together: a resumed run could not finish half a tag.
    if (this.forcedLeft > 0 && --this.forcedLeft > 0) return undefined;
    // What is forced at the start waits, so that a first update means that the prompt is computed.
    if ((this.hasSampled ||= !forced)) this.publish();
    if (this.reader.isOver) return 'stop';
    const force = this.dueTokens();
    this.forcedLeft = force.length;
    return force.length > 0 ? { force } : undefined;
  }

  /** The tokens that end the reasoning, if it must end now. */
  private dueTokens(): number[] {
    const { parser, reasoningTokens } = this.reader;
    const { answerNow, maxReasoningTokens = Infinity } = this.request;
    const due = parser.reasoning && (answerNow?.aborted || reasoningTokens >= maxReasoningTokens);
    return due ? parser.reasoningEnd().slice(0, Math.max(0, this.tokensLeft())) : [];
  }

  private tokensLeft(): number {
    return this.request.maxTokens - this.reader.whole.ids.length;
  }

  private publish(): void {
    const addition = this.reader.take();
    const { ids, reasoning, answer, toolCalls } = addition;
    if (ids.length + reasoning.length + answer.length + toolCalls.length > 0) {
      this.request.onUpdate?.(addition);
    }
  }

  private finish(ending: Generation['finish'], stats: GenerationStats | null): Completion {
    const { reader } = this;
    // An aborted reply may go on, so half a character or half a stop string stays held back.
    if (ending !== 'aborted') reader.end(ending !== 'stop-token');
    this.publish();
    const stopped = reader.whole.toolCalls.length > 0 ? 'tool_calls' : 'stop';
    const finish = ending === 'aborted' || ending === 'length' ? ending : stopped;
    const { whole, reasoningTokens, stopString, droppedCalls } = reader;
    return { ...whole, reasoningTokens, stopString, droppedCalls, finish, stats };
  }
}

/** Samples one reply and reads it as it comes. An abort resolves with what there is. */
export function complete(
  generate: Generate,
  text: ModelText,
  request: CompletionRequest,
): Promise<Completion> {
  return new CompletionRun(text, request).run(generate);
}
