import { z } from 'zod';
import { clamp, range } from '../base/numbers';
import { contextLength, positive, readFields, unsupported } from './config-fields';

const kinds = z.enum(['default', 'linear', 'llama3', 'yarn']).optional();
const scaling = z.strictObject({
  rope_type: kinds,
  type: kinds,
  rope_theta: positive.optional(),
  partial_rotary_factor: z.literal(1).nullish(),
  factor: positive.nullish(),
  low_freq_factor: positive.optional(),
  high_freq_factor: positive.optional(),
  original_max_position_embeddings: contextLength.optional(),
  attention_factor: positive.nullish(),
  beta_fast: positive.nullish(),
  beta_slow: positive.nullish(),
  mscale: z.number().nullish(),
  mscale_all_dim: z.number().nullish(),
  truncate: z.literal(true).optional(),
  /** Other programs' notes, which transformers does not read. */
  finetuned: z.boolean().optional(),
});
type Scaling = z.output<typeof scaling>;

/** transformers 5 writes `rope_parameters`; earlier versions, `rope_theta` and `rope_scaling`. */
export const ropeFields = z.object({
  rope_theta: positive.default(10_000),
  rope_scaling: scaling.nullish(),
  rope_parameters: scaling.nullish(),
  rope_interleaved: z.literal(false).optional(),
  partial_rotary_factor: z.literal(1).nullish(),
});

const kindOf = (parameters: Scaling): string =>
  parameters.rope_type ?? parameters.type ?? 'default';

function scalerFor(field: string, parameters: Scaling): (frequency: number) => number {
  const kind = kindOf(parameters);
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

export interface Rope {
  frequencies: number[];
  /** Multiplies attention's scores. */
  sharpening: number;
  contextLength: number;
}

/** Qwen's instructions for YaRN leave `max_position_embeddings`, here `stated`, as it was. */
function yarnRope(parameters: Scaling, theta: number, width: number, stated: number): Rope {
  const trained = parameters.original_max_position_embeddings ?? stated;
  const factor = parameters.factor ?? stated / trained;
  const { mscale, mscale_all_dim: overall } = parameters;
  const growth = (weight: number): number => 1 + 0.1 * weight * Math.log(Math.max(factor, 1));
  const magnitude =
    parameters.attention_factor ??
    (mscale && overall ? growth(mscale) / growth(overall) : growth(1));
  return {
    frequencies: withYarn(plainFrequencies(theta, width), theta, {
      factor,
      original_max_position_embeddings: trained,
      beta_fast: parameters.beta_fast ?? 32,
      beta_slow: parameters.beta_slow ?? 1,
    }),
    // Both the query and the key are that much longer.
    sharpening: magnitude ** 2,
    contextLength: Math.max(stated, Math.floor(trained * factor)),
  };
}

export function readRope(json: unknown, headWidth: number, contextLength: number): Rope {
  const fields = readFields(ropeFields, json);
  const field = fields.rope_scaling ? 'rope_scaling' : 'rope_parameters';
  const parameters = fields[field] ?? {};
  const theta = parameters.rope_theta ?? fields.rope_parameters?.rope_theta ?? fields.rope_theta;
  if (kindOf(parameters) === 'yarn') return yarnRope(parameters, theta, headWidth, contextLength);
  const scale = scalerFor(field, parameters);
  const frequencies = plainFrequencies(theta, headWidth).map((plain) => Math.fround(scale(plain)));
  return { frequencies, sharpening: 1, contextLength };
}
