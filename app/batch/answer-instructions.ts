import type { AnswerForm } from '../protocol/answer-form';
import type { JobSpec, RequestSettings } from '../protocol/batch';

/**
 * A constraint keeps an answer in form, but the model must also know what is wanted. That goes in
 * the system prompt, which a job computes once for all its requests.
 */
export function withInstructions({
  source,
  settings,
}: Pick<JobSpec, 'source' | 'settings'>): RequestSettings {
  const { answer, systemPrompt } = settings;
  if (!answer || source.kind === 'openai') return settings;
  const added = instructionFor(answer, `${systemPrompt}\n${source.template}`);
  return { ...settings, systemPrompt: [systemPrompt, added].filter(Boolean).join('\n\n') };
}

function instructionFor(answer: AnswerForm, written: string): string {
  if (answer.kind === 'schema') {
    return `Answer with JSON that satisfies this JSON Schema:\n${JSON.stringify(answer.schema)}`;
  }
  if (answer.labels.every((label) => wordsOf(written).includes(wordsOf(label)))) return '';
  return `Answer with exactly one of these labels:\n${answer.labels.join('\n')}`;
}

const wordsOf = (text: string): string => ` ${text} `.replace(/[\s\p{P}]+/gu, ' ');
