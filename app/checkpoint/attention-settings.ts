import { isObject } from '../base/json';
import { NOT_IMPLEMENTED, unsupported } from './config-fields';

/** Words in the names that configs give to ways of attending. */
const ABOUT_ATTENTION =
  /attn|attention|rope|rotary|window|alibi|softcap|sink|(^|_)(dsa|nsa|moba|swa|mla|qk|qkv|kv|index|indexer)(_|$)/i;

/** These concern training, or how some library computes the same result. */
const HARMLESS =
  /drop|implementation|flash|^output_attentions$|(token|ignore)_index$|^max_window_layers$/i;

const isOff = (value: unknown): boolean => value === null || value === false || value === 0;

/**
 * Refuses any attention setting of a config's `section` that is switched on and is not in `known`.
 * Without one, a model often seems to work, and goes wrong only in a long text.
 */
export function refuseUnknownAttention(section: unknown, known: object, prefix = ''): void {
  for (const [name, value] of Object.entries(isObject(section) ? section : {})) {
    if (name in known || isOff(value) || !ABOUT_ATTENTION.test(name) || HARMLESS.test(name))
      continue;
    throw unsupported(prefix + name, value, NOT_IMPLEMENTED);
  }
}
