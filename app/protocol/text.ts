import { z } from 'zod';
import type { GivenPassage } from './passages';
import { call } from './contract';
import type { GenerationStats, GenerationStatus } from './engine';
import { numerics } from './gpu';

export const EFFORT_NAMES = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;
/** `none` turns the reasoning off. No model of ours has OpenAI's `minimal` or `xhigh`. */
export const reasoningEffort = z.enum(EFFORT_NAMES).transform((name) => {
  if (name === 'minimal') return 'low';
  return name === 'xhigh' ? 'max' : name;
});
export type ReasoningEffort = z.infer<typeof reasoningEffort>;

export type Finish = 'stop' | 'tool_calls' | 'length' | 'aborted';

export interface Generated {
  /** The new tokens, without the stop token. */
  ids: number[];
  text: string;
  reasoning: string;
  finish: Finish;
  seed: number;
  stats: GenerationStats | null;
  /** Those that the model was given from a collection. */
  passages?: GivenPassage[];
}

export type GenerateProgress =
  { status: GenerationStatus } | { note: string } | { reasoning: string; text: string };

const generateInput = z.object({
  model: z.string(),
  input: z.union([
    z.object({
      chat: z.string(),
      system: z.string().optional(),
      effort: reasoningEffort,
      collection: z.string().trim().normalize().optional(),
    }),
    z.object({ prompt: z.string() }),
    z.object({ ids: z.array(z.int()) }),
  ]),
  maxTokens: z.int().nonnegative(),
  maxReasoningTokens: z.int().nonnegative().optional(),
  stop: z.array(z.string().min(1)).optional(),
  /** What is left out follows the model's own advice, with a new seed. */
  sampling: z.object({
    temperature: z.number().nonnegative().optional(),
    topP: z.number().min(0).max(1).optional(),
    seed: z.int().optional(),
  }),
  limits: numerics.partial().extend({
    memoryBytes: z.number().nonnegative().optional(),
    threads: z.int().positive().optional(),
    expertCacheBytes: z.number().nonnegative().optional(),
  }),
  /** An absolute path for the prompt's logits. */
  logitsFile: z.string().optional(),
});

export const generateCalls = {
  /** One reply that is not kept. Cancelling it gives what there is so far. */
  'text.generate': call(generateInput).returns<Generated, GenerateProgress>(),
};

export const textCalls = {};
