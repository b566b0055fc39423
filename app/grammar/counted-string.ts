import type { GrammarMatcher } from '@mlc-ai/web-xgrammar';
import { setToken, type TokenSet } from './token-set';

/** Longer tokens are rare, and are tried one by one. */
const LONGEST = 32;
/** Whole UTF-8 characters that need no escape in a JSON string. */
const PLAIN =
  /^(?:[ !#-[\]-\x7f]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3})+$/;

/**
 * In a string with a `maxLength`, the library tries every token in turn, which for K3 takes over a
 * second. But a token of plain text fits exactly if the string has room for it.
 */
export class CountedStringMasks {
  /** Each plain token's characters, and 0 for any other. */
  private readonly lengths: Uint8Array;
  private readonly others: number[] = [];

  /** `tokens` are bytes as Latin-1, or empty if they can never be written. */
  constructor(tokens: readonly string[]) {
    this.lengths = new Uint8Array(tokens.length);
    for (const [id, token] of tokens.entries()) {
      const length = token.replace(/[\x80-\xbf]/g, '').length;
      if (length <= LONGEST && PLAIN.test(token)) this.lengths[id] = length;
      // JSON on one line has no control characters.
      else if (/^[ -\xff]+$/.test(token)) this.others.push(id);
    }
  }

  /** Undefined unless the matcher stands where any two characters may come. */
  maskFor(matcher: GrammarMatcher): TokenSet | undefined {
    // The first fails inside an escape or a character, and no pattern's class takes the others.
    let room = 0;
    while (room < LONGEST && matcher._acceptString(room === 0 ? 'é' : '\\u0007')) room++;
    if (room > 0) matcher.rollBack(room);
    if (room < 2) return undefined;
    const { lengths, others } = this;
    const allowed = new Int32Array(Math.ceil((lengths.length + 1) / 32));
    for (let id = 0; id < lengths.length; id++) {
      if (lengths[id]! > 0 && lengths[id]! <= room) setToken(allowed, id, true);
    }
    for (const id of others) {
      if (!matcher.acceptToken(id)) continue;
      matcher.rollBack(1);
      setToken(allowed, id, true);
    }
    return allowed;
  }
}
