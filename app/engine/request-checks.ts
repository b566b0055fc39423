import type { ModelInfo } from '../protocol/models';
import { InvalidInput, overContext } from '../text/validation';
import type { GenerationRequest, Sampling } from './generation';

const MAX_TOP_CHANCES = 100;

export function checkRequest(request: GenerationRequest, model: ModelInfo): void {
  const { prompt, maxTokens, topChances = 0, saveStatesAt = [] } = request;
  const { temperature, topP, seed } = request.sampling;
  const isCount = (value: number): boolean => Number.isInteger(value) && value >= 0;
  demand(prompt.length > 0, 'The prompt is empty.');
  const tooLong = contextProblem(prompt, model, { answerTokens: 0 });
  if (tooLong) throw new InvalidInput(tooLong);
  checkTokens(prompt, model.vocabulary);
  checkBiases(request.sampling, model.vocabulary);
  demand(isCount(maxTokens), `The token limit must be a whole number, not ${maxTokens}.`);
  demand(
    temperature >= 0 && Number.isFinite(temperature),
    `The temperature must be 0 or more, not ${temperature}.`,
  );
  demand(topP >= 0 && topP <= 1, `Top-p must be from 0 to 1, not ${topP}.`);
  demand(Number.isSafeInteger(seed), `The seed must be a whole number, not ${seed}.`);
  demand(
    isCount(topChances) && topChances <= MAX_TOP_CHANCES,
    `Log-probabilities are given for up to ${MAX_TOP_CHANCES} tokens, not ${topChances}.`,
  );
  demand(saveStatesAt.every(isCount), `No state can be saved at ${saveStatesAt.join(', ')}.`);
}

/**
 * Why the context cannot hold the prompt and that many tokens more, or null if it can. The engine
 * can run a prompt that fills the context; callers that promise an answer ask for one more.
 */
export function contextProblem(
  prompt: readonly number[],
  model: ModelInfo,
  { answerTokens }: { answerTokens: number },
): string | null {
  if (prompt.length + answerTokens <= model.contextLength) return null;
  return overContext(prompt.length, model);
}

export function checkBiases({ logitBias = {} }: Sampling, vocabulary: number): void {
  checkTokens(Object.keys(logitBias).map(Number), vocabulary, 'logit_bias');
}

export function checkTokens(ids: readonly number[], vocabulary: number, field?: string): void {
  const index = ids.findIndex((id) => !Number.isInteger(id) || id < 0 || id >= vocabulary);
  demand(
    index < 0,
    `Token id ${ids[index]} is out of range: this model's ids run from 0 to ${vocabulary - 1}.`,
    field,
  );
}

function demand(condition: boolean, message: string, field?: string): void {
  if (!condition) throw new InvalidInput(message, field);
}
