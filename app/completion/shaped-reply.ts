import type { Constraint, Generate, Ruling } from '../engine/generation';
import { answerProblem, SchemaMatcher } from '../grammar/grammar';
import { tokenSetOf, tokensIn } from '../grammar/token-set';
import type { ModelText } from '../text/model-text';
import { InvalidInput } from '../text/validation';
import { CallConstraint } from './call-constraint';
import { complete, type Completion, type CompletionRequest } from './complete';
import { ReasoningFirst } from './reasoning-first';
import type { ReplyFormat } from './reply-reader';
import type { CallRule, Shape } from './shape';

export interface ShapedRequest extends Omit<CompletionRequest, 'constraint'> {
  /** Whether reasoning was asked for. */
  thinking: boolean;
  shape?: Shape;
}

type ReplyStart = ReplyFormat & Pick<ShapedRequest, 'thinking' | 'shape' | 'sampled'>;
type Held = Constraint & { release(): void };

const callsFromStart = (text: ModelText, rule: CallRule): CallConstraint =>
  new CallConstraint(text, text.callNotations![0]!, rule, text.callNotations![0]!.start);

/** Leaves the model free until it begins to call. */
class CallsOnceBegun implements Held {
  private calls: CallConstraint | undefined;
  private read = 0;

  constructor(
    private readonly text: ModelText,
    private readonly rule: CallRule,
  ) {}

  async next(ids: readonly number[]): Promise<Ruling> {
    while (!this.calls && this.read < ids.length) {
      const written = ids.slice(0, ++this.read);
      const notation = this.text.callNotations!.find((each) => each.hasBegun(written));
      this.calls = notation && new CallConstraint(this.text, notation, this.rule, []);
    }
    return this.calls ? this.calls.next(ids.slice(this.read)) : { kind: 'free' };
  }

  async follow(ids: readonly number[]): Promise<number> {
    return this.calls ? this.read + (await this.calls.follow(ids.slice(this.read))) : ids.length;
  }

  release(): void {
    this.calls?.release();
  }
}

/** The first token decides between an answer and calls. */
class AnswerOrCalls implements Held {
  constructor(
    private readonly answer: SchemaMatcher,
    private readonly calls: CallConstraint,
    private readonly callStart: number,
  ) {}

  async next(ids: readonly number[]): Promise<Ruling> {
    if (ids.length > 0) return this.chosen(ids).next(ids);
    const ruling = await this.answer.next(ids);
    if (ruling.kind === 'complete') return ruling;
    const starts = ruling.kind === 'forced' ? [ruling.id] : [...tokensIn(ruling.allowed)];
    return { kind: 'some', allowed: tokenSetOf([...starts, this.callStart]) };
  }

  follow(ids: readonly number[]): Promise<number> {
    return this.chosen(ids).follow(ids);
  }

  release(): void {
    this.answer.release();
    this.calls.release();
  }

  private chosen([first]: readonly number[]): Constraint {
    return first === this.callStart ? this.calls : this.answer;
  }
}

/** For the part of a reply that follows its reasoning. */
function answerConstraint(text: ModelText, { schema, calls }: Shape): Held {
  if (!schema) return callsFromStart(text, calls!);
  const answer = new SchemaMatcher(text, schema);
  if (!calls) return answer;
  return new AnswerOrCalls(answer, callsFromStart(text, calls), text.callNotations![0]!.start[0]!);
}

/** A constraint on whole replies, with the tokens that the prompt began this one with. */
function constraintFor(text: ModelText, request: ReplyStart, shape: Shape): Held {
  const { prompt, begunTokens = 0 } = request;
  const replyStart = prompt.length - begunTokens;
  const begun = prompt.slice(replyStart);
  const mayTalk = !shape.schema && !shape.calls!.required;
  const held = mayTalk ? new CallsOnceBegun(text, shape.calls!) : answerConstraint(text, shape);
  const unbegun = { ...request, prompt: prompt.slice(0, replyStart) };
  const whole = mayTalk ? held : new ReasoningFirst(text, unbegun, held);
  return {
    next: (ids) => whole.next([...begun, ...ids]),
    follow: async (ids) => (await whole.follow([...begun, ...ids])) - begun.length,
    release: () => held.release(),
  };
}

/** Whether the tokens that a reply has already leave a way to give it its shape. */
export async function canTakeShape(text: ModelText, request: ReplyStart): Promise<boolean> {
  const { shape, sampled = [] } = request;
  if (!shape) return true;
  const constraint = constraintFor(text, request, shape);
  try {
    // A reply may have been stored with the token that ended its answer.
    const ids = text.answerEndIds.includes(sampled.at(-1)!) ? sampled.slice(0, -1) : sampled;
    if ((await constraint.follow(ids)) < ids.length) return false;
    return !shape.calls?.required || (await constraint.next(sampled)).kind !== 'free';
  } finally {
    constraint.release();
  }
}

/** Parsers also read calls that begin in no known way, and those the constraint never saw. */
async function checkStrictCalls({ toolCalls }: Completion, { calls }: Shape): Promise<void> {
  for (const { name, arguments: written } of calls?.required ? [] : toolCalls) {
    const tool = calls?.tools.find((each) => each.strict && each.name === name);
    const problem = tool && (await answerProblem(tool.schema, written));
    if (problem)
      throw new InvalidInput(`The model's call of ${name} breaks its schema: ${problem}`);
  }
}

/** `complete`, with the reply held to the request's shape if it has one. */
export async function completeShaped(
  generate: Generate,
  text: ModelText,
  request: ShapedRequest,
): Promise<Completion> {
  const { shape, sampled } = request;
  // A job that an earlier release paused has tokens that nothing constrained.
  if (!shape || (sampled?.length && !(await canTakeShape(text, request)))) {
    return complete(generate, text, request);
  }
  const constraint = constraintFor(text, request, shape);
  const reply = await complete(generate, text, { ...request, constraint }).finally(() =>
    constraint.release(),
  );
  await checkStrictCalls(reply, shape);
  return reply;
}
