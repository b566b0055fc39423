import type { GrammarMatcher } from '@mlc-ai/web-xgrammar';
import type { CountedStringMasks } from './counted-string';
import { hasToken, setToken, tokensIn, type Continuation, type TokenSet } from './token-set';

export interface Lexicon {
  /** Each token's bytes, as Latin-1. A control token has none. */
  tokens: readonly string[];
  /** Those that end an answer. The library knows them as one token, past the model's last. */
  endIds: readonly number[];
}

/** Bytes that the library takes for UTF-8 although they are not: overlong, surrogate or too high. */
const NOT_UTF8 =
  /[\xc0\xc1\xf5-\xff]|\xe0[\x80-\x9f]|\xed[\xa0-\xbf]|\xf0[\x80-\x8f]|\xf4[\x90-\xbf]/;
const PICKY_LEAD = /[\xe0\xed\xf0\xf4]$/;

export const isWritable = (token: string): boolean => !NOT_UTF8.test(token);

/** Follows one answer through a grammar. What it says depends only on the tokens it is given. */
export class Matcher {
  private readonly accepted: number[] = [];

  constructor(
    private readonly library: GrammarMatcher,
    private readonly lexicon: Lexicon,
    private readonly counted?: CountedStringMasks,
  ) {}

  /** Goes as far into `ids` as the grammar allows, and returns how far that is. */
  follow(ids: readonly number[]): number {
    const { accepted, library, lexicon } = this;
    const parting = accepted.findIndex((id, index) => id !== ids[index]);
    if (parting >= 0) library.rollBack(accepted.splice(parting).length);
    for (const id of ids.slice(accepted.length)) {
      if (!lexicon.tokens[id] || !isWritable(lexicon.tokens[id]) || !library.acceptToken(id)) break;
      accepted.push(id);
    }
    return accepted.length;
  }

  async next(ids: readonly number[]): Promise<Continuation> {
    const { tokens, endIds } = this.lexicon;
    if (endIds.includes(ids.at(-1)!)) return { kind: 'complete' };
    if (this.follow(ids) < ids.length) throw new Error('its tokens so far break the schema');
    const allowed =
      this.counted?.maskFor(this.library) ?? (await this.library.getNextTokenBitmask());
    const mayEnd = hasToken(allowed, tokens.length);
    // The library also sets the spare bits of the last word.
    for (let id = tokens.length; id < allowed.length * 32; id++) setToken(allowed, id, false);
    const lead = PICKY_LEAD.exec(tokens[ids.at(-1)!] ?? '')?.[0];
    if (lead)
      for (const id of tokensIn(allowed)) setToken(allowed, id, isWritable(lead + tokens[id]));

    if (allowed.every((word) => word === 0)) {
      if (mayEnd) return { kind: 'complete' };
      throw new Error("the model's vocabulary has no token to go on with");
    }
    const forced = mayEnd ? undefined : this.forcedToken(allowed);
    if (forced !== undefined) return { kind: 'forced', id: forced };
    if (mayEnd) for (const id of endIds) setToken(allowed, id, true);
    return { kind: 'some', allowed };
  }

  dispose(): void {
    this.library.dispose();
  }

  /**
   * The longest token within the text that must come next. If a token reaches past that text, the
   * model chooses, since it would not have split there: after a colon it writes ` true`, not a space.
   * A string's opening quote is the exception, as it nearly always ends a token.
   */
  private forcedToken(allowed: TokenSet): number | undefined {
    // The library garbles a last character of which only some bytes are certain.
    const certain = this.library.findJumpForwardString().replace(/\P{ASCII}$/u, '');
    const text = Buffer.from(certain).toString('latin1');
    if (text === '') return undefined;
    const { tokens } = this.lexicon;
    let longest: number | undefined;
    for (const id of tokensIn(allowed)) {
      if (!text.startsWith(tokens[id]!)) {
        if (text !== ' "') return undefined;
      } else if (longest === undefined || tokens[id]!.length >= tokens[longest]!.length)
        longest = id;
    }
    return longest;
  }
}
