import { isDeepStrictEqual } from 'node:util';
import { InvalidInput } from '../text/validation';

/** Features that we lack, with the values that leave them off. Some clients always send these. */
const IDLE_VALUES = new Map<string, unknown[]>(
  Object.entries({
    best_of: [1],
    echo: [false],
    suffix: [''],
    functions: [[]],
    function_call: ['none'],
    typical_p: [1],
    tfs_z: [1],
    top_a: [0],
    mirostat: [0],
    dry_multiplier: [0],
    xtc_probability: [0],
    dynatemp_range: [0],
    length_penalty: [1],
    min_tokens: [0],
    n_probs: [0],
    ignore_eos: [false],
    use_beam_search: [false],
    include_stop_str_in_output: [false],
    skip_special_tokens: [true],
    stop_token_ids: [[]],
    bad_words: [[]],
    grammar: [''],
    cache_prompt: [true, false],
  }),
);

/** Drops the fields beyond `known` that ask for nothing, as any does when it is null. */
export function withoutIdleFields(body: unknown, known: readonly string[]): unknown {
  if (typeof body !== 'object' || body === null || Array.isArray(body)) return body;
  const asks = ([field, value]: [string, unknown]): boolean => {
    if (known.includes(field)) return true;
    if (value === null || value === undefined) return false;
    const idle = IDLE_VALUES.get(field);
    if (!idle) return true;
    if (idle.some((off) => isDeepStrictEqual(off, value))) return false;
    throw new InvalidInput(`Only ${JSON.stringify(idle[0])} is supported`, field);
  };
  return Object.fromEntries(Object.entries(body).filter(asks));
}
