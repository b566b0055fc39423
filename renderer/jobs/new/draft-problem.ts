import { jobSpec, type JobSpecInput } from '../../../app/protocol/batch';

const ADVICE: Record<string, string> = {
  maxTokens: 'The token limit must be a whole number, 1 or more.',
  maxReasoningTokens: 'The reasoning token cap must be a whole number, 0 or more.',
  temperature: 'The temperature must be between 0 and 2.',
  seed: 'The seed must be a whole number.',
  partCharacters: 'Split at a whole number of characters, 100 or more.',
  systemPrompt: 'The system prompt is too long.',
  template: 'The template is too long.',
  include: 'The patterns to include are too many or too long.',
  exclude: 'The patterns to exclude are too many or too long.',
  since: 'The name of the commit is too long.',
};

/** What is wrong with a field of the form, in the form's own words. */
export function fieldProblem(spec: JobSpecInput): string | undefined {
  const issue = jobSpec.safeParse(spec).error?.issues[0];
  return issue && ADVICE[String(issue.path[1])];
}
