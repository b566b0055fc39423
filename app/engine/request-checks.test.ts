import { expect, test } from 'vitest';
import type { ModelInfo } from '../protocol/models';
import { contextProblem } from './request-checks';

test.each([
  [4, 0, null],
  [5, 0, 'The prompt has 5 tokens; the context of tiny holds 4.'],
  [3, 1, null],
  [4, 1, 'The prompt has 4 tokens; the context of tiny holds 4.'],
])('a context of 4 with a prompt of %i and an answer of %i', (length, answerTokens, problem) => {
  const model = { name: 'tiny', contextLength: 4 } as ModelInfo;
  expect(contextProblem(Array(length).fill(0), model, { answerTokens })).toBe(problem);
});
