import { z } from 'zod';
import { clamp, range } from '../base/numbers';
import { contextLength, positive, readFields, unsupported } from './config-fields';

const scaling = z.object({
  rope_type: z.enum(['default', 'linear', 'llama3']).optional(),
  type: z.enum(['default', 'linear', 'llama3']).optional(),
  rope_theta: positive.optional(),
  partial_rotary_factor: z.literal(1).nullish(),
  factor: positive.optional(),
  low_freq_factor: positive.optional(),
  high_freq_factor: positive.optional(),
  original_max_position_embeddings: contextLength.optional(),
});
type Scaling = z.output<typeof scaling>;

/** transformers 5 writes `rope_parameters`; earlier versions, `rope_theta` and `rope_scaling`. */
const ropeFields = z.object({
  rope_theta: positive.default(10_000),
  rope_scaling: scaling.nullish(),
  rope_parameters: scaling.nullish(),
  rope_interleaved: z.literal(false).optional(),
  partial_rotary_factor: z.literal(1).nullish(),
});

function scalerFor(field: string, parameters: Scaling): (frequency: number) => number {
  const kind = parameters.rope_type ?? parameters.type ?? 'default';
  if (kind === 'default') return (frequency) => frequency;

  const required = (name: keyof Scaling): number => {
    const value = parameters[name];
    if (typeof value === 'number') return value;
    throw unsupported(`${field}.${name}`, value, `${kind} scaling needs it`);
  };
  const factor = required('factor');
  if (kind === 'linear') return (frequency) => frequency / factor;

  const [low, high] = [required('low_freq_factor'), required('high_freq_factor')];
  const trainedLength = required('original_max_position_embeddings');
  // Pairs that turn often within the trained length are kept, slow ones stretched, others blended.
  return (frequency) => {
    const turns = (trainedLength * frequency) / (2 * Math.PI);
    const kept = turns >= high ? 1 : turns <= low ? 0 : (turns - low) / (high - low);
    return frequency * (kept + (1 - kept) / factor);
  };
}

/** Rounded where the reference's float32 arithmetic rounds, as far positions magnify the gap. */
export function plainFrequencies(theta: number, width: number): number[] {
  const { fround } = Math;
  return range(width / 2).map((pair) => fround(1 / fround(theta ** fround((2 * pair) / width))));
}

export interface Yarn {
  factor: number;
  original_max_position_embeddings: number;
  beta_fast: number;
  beta_slow: number;
}

/** Keeps the pairs that turn over `beta_fast` times in the trained length, and slows the others. */
export function withYarn(frequencies: number[], theta: number, yarn: Yarn): number[] {
  const pairs = frequencies.length;
  const pairTurning = (turns: number): number =>
    (pairs * Math.log(yarn.original_max_position_embeddings / (2 * Math.PI * turns))) /
    Math.log(theta);
  const first = Math.max(Math.floor(pairTurning(yarn.beta_fast)), 0);
  const last = Math.min(Math.ceil(pairTurning(yarn.beta_slow)), 2 * pairs - 1);
  return frequencies.map((frequency, pair) => {
    const slowed = clamp((pair - first) / (last - first || Number.EPSILON), 0, 1);
    return Math.fround(frequency * (1 - slowed + slowed / yarn.factor));
  });
}

export function ropeFrequencies(json: unknown, headWidth: number): number[] {
  const fields = readFields(ropeFields, json);
  const field = fields.rope_scaling ? 'rope_scaling' : 'rope_parameters';
  const parameters = fields[field] ?? {};
  const theta = parameters.rope_theta ?? fields.rope_parameters?.rope_theta ?? fields.rope_theta;
  const scale = scalerFor(field, parameters);
  return plainFrequencies(theta, headWidth).map((frequency) => Math.fround(scale(frequency)));
}
