import type { JsonObject } from '../base/json';
import type { Generate } from '../engine/generation';
import { answerProblem, checkSchema } from '../grammar/grammar';
import type { AnswerForm } from '../protocol/answer-form';
import type { ModelText } from '../text/model-text';
import { InvalidInput } from '../text/validation';
import { complete, type Completion } from './complete';
import { LabelSearch } from './label-search';
import { ReasoningFirst } from './reasoning-first';
import { completeShaped, type ShapedRequest } from './shaped-reply';

export interface Verdict {
  /** Why the answer does not have its form. */
  problem?: { code: 'cut_off' | 'invalid_answer'; message: string };
  /** A label's, among the labels. */
  probability?: number;
}

/** Throws an `InvalidInput` unless this model can be held to the form. */
export async function checkAnswerForm(text: ModelText, form: AnswerForm): Promise<void> {
  if (form.kind === 'schema') await checkSchema(text, form.schema);
  else await encodeLabels(text, form.labels);
}

/** `completeShaped`, with a form in place of the request's own shape if there is one. */
export function completeAs(
  form: AnswerForm | null,
  generate: Generate,
  text: ModelText,
  request: ShapedRequest,
): Promise<Completion & Verdict> {
  if (!form) return completeShaped(generate, text, request);
  return form.kind === 'schema'
    ? completeJson(form.schema, generate, text, request)
    : completeLabel(form.labels, generate, text, request);
}

/** For an answer that was written without the constraint, or may have been stopped inside it. */
export async function judge(form: AnswerForm, answer: string, cutOff: boolean): Promise<Verdict> {
  if (cutOff) {
    const message = 'The answer was cut off at its token limit. Retry it with a higher limit.';
    return { problem: { code: 'cut_off', message } };
  }
  const invalid = (message: string): Verdict => ({ problem: { code: 'invalid_answer', message } });
  if (form.kind === 'labels') {
    return form.labels.includes(answer.trim()) ? {} : invalid('The answer is none of the labels.');
  }
  const problem = await answerProblem(form.schema, answer);
  return problem === null ? {} : invalid(`The answer does not satisfy the schema: ${problem}`);
}

async function completeJson(
  schema: JsonObject,
  generate: Generate,
  text: ModelText,
  request: ShapedRequest,
): Promise<Completion & Verdict> {
  const completion = await completeShaped(generate, text, { ...request, shape: { schema } });
  const { answer, finish } = completion;
  if (finish === 'aborted') return completion;
  return {
    ...completion,
    ...(await judge({ kind: 'schema', schema }, answer, finish === 'length')),
  };
}

/** Updates carry the reasoning as it comes, but the label only once it has won. */
async function completeLabel(
  labels: string[],
  generate: Generate,
  text: ModelText,
  request: ShapedRequest,
): Promise<Completion & Verdict> {
  const search = new LabelSearch(await encodeLabels(text, labels), text.answerEndIds);
  const constraint = new ReasoningFirst(text, request, search);
  const beforeAnswer = (ids: readonly number[]): number[] =>
    ids.slice(0, constraint.answerStart(ids));
  let reasoned = beforeAnswer(request.sampled ?? []);
  for (;;) {
    const completion = await complete(generate, text, {
      ...request,
      constraint,
      stop: [],
      // Some models reason whether or not they are asked to.
      maxReasoningTokens: request.thinking ? request.maxReasoningTokens : 0,
      sampled: reasoned,
      onUpdate(addition) {
        const known = reasoned.length;
        reasoned = beforeAnswer([...reasoned, ...addition.ids]);
        request.onUpdate?.({ ...addition, ids: reasoned.slice(known), answer: '' });
      },
    });
    const { winner } = search;
    if (winner) {
      const { ids, probability } = winner;
      const answer = labels[winner.label]!;
      request.onUpdate?.({ ids, answer, reasoning: '', toolCalls: [] });
      return { ...completion, ids: [...reasoned, ...ids], answer, probability, finish: 'stop' };
    }
    if (completion.finish === 'aborted') return completion;
    if (completion.finish === 'length') {
      return { ...completion, answer: '', ...(await judge({ kind: 'labels', labels }, '', true)) };
    }
  }
}

const encoded = new WeakMap<readonly string[], { text: ModelText; ids: Promise<number[][]> }>();

/** Once for all the requests that share the list. */
function encodeLabels(text: ModelText, labels: readonly string[]): Promise<number[][]> {
  const encodeAll = async (): Promise<number[][]> => {
    const all = await Promise.all(labels.map((label) => text.encode(label)));
    const keys = all.map(String);
    const twice = labels.find((_, index) => keys.indexOf(keys[index]!) < index);
    if (twice) throw new InvalidInput(`To this model, "${twice}" is the same as another label.`);
    return all;
  };
  if (encoded.get(labels)?.text !== text) encoded.set(labels, { text, ids: encodeAll() });
  return encoded.get(labels)!.ids;
}
