import { randomInt } from 'node:crypto';
import type { Sampling } from '../engine/generation';
import type { ReasoningEffort } from '../protocol/text';
import type { ChatOptions } from '../text/messages';
import type { ModelText } from '../text/model-text';

/** Asks for the model's nearest effort. */
export function effortOptions(text: ModelText, effort: ReasoningEffort): ChatOptions {
  if (effort === 'none') return { thinking: false };
  const lacking = effort === 'medium' && !text.hasMediumEffort;
  const nearest = text.mediumIsLow ? 'low' : 'high';
  return { thinking: true, thinking_effort: lacking ? nearest : effort };
}

/** Fills in what the model's makers recommend, and a new seed. */
export function samplingFor(
  text: ModelText,
  chosen: { [Key in 'temperature' | 'topP' | 'seed']?: number | null },
): Sampling {
  return {
    temperature: chosen.temperature ?? text.sampling.temperature,
    topP: chosen.topP ?? text.sampling.topP,
    seed: chosen.seed ?? randomInt(2 ** 31),
  };
}
