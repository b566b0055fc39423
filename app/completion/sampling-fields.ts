import { z } from 'zod';
import type { Sampling } from '../engine/generation';
import type { ModelText } from '../text/model-text';
import { samplingFor } from './settings';

const MAX_BIASES = 10_000;

const penalty = z.number().min(-2).max(2).nullish();
const repetitionPenalty = z.number().min(0.01).max(100).nullish();

/** OpenAI's fields, and those that vLLM and llama.cpp add. */
export const samplingFields = z.object({
  temperature: z.number().min(0).max(2).nullish(),
  top_p: z.number().min(0).max(1).nullish(),
  seed: z.int().nullish(),
  top_k: z.int().min(-1).nullish(),
  min_p: z.number().min(0).max(1).nullish(),
  presence_penalty: penalty,
  frequency_penalty: penalty,
  repetition_penalty: repetitionPenalty,
  repeat_penalty: repetitionPenalty,
  logit_bias: z
    .record(z.string().regex(/^(0|[1-9]\d{0,8})$/), z.number().min(-100).max(100), {
      error: 'Expected token ids, each with a bias from -100 to 100',
    })
    .refine((biases) => Object.keys(biases).length <= MAX_BIASES, `Give at most ${MAX_BIASES}`)
    .nullish(),
});

export function samplingOf(text: ModelText, body: z.output<typeof samplingFields>): Sampling {
  return {
    ...samplingFor(text, { ...body, topP: body.top_p }),
    topK: body.top_k && body.top_k > 0 ? body.top_k : undefined,
    minP: body.min_p ?? undefined,
    presencePenalty: body.presence_penalty ?? undefined,
    frequencyPenalty: body.frequency_penalty ?? undefined,
    repetitionPenalty: body.repetition_penalty ?? body.repeat_penalty ?? undefined,
    logitBias: body.logit_bias ?? undefined,
  };
}
