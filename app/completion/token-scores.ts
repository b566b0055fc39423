import { isUtf8 } from 'node:buffer';
import type { GeneratedToken } from '../engine/generation';
import type { Reply } from '../text/model-text';
import type { TokenBytes } from '../text/stream-decoder';

type Chances = NonNullable<GeneratedToken['chances']>;

export interface ScoredToken extends Chances {
  id: number;
  section: 'reasoning' | 'answer';
  /** The length of the answer before this token. */
  offset: number;
}

/** Tells the tokens of a reply's text from those of its tags and calls. */
export class TokenScores {
  /** They have given no text yet: the start of a character, or markup. */
  private held: (Chances & { id: number })[] = [];
  private offset = 0;

  constructor(
    private readonly bytesOf: TokenBytes,
    private readonly format: 'chat' | 'plain',
  ) {}

  /** `parsed` is what the token added. Returns the tokens now known to be text. */
  push(id: number, chances: Chances | undefined, parsed: Reply): ScoredToken[] {
    const isControl = this.format === 'chat' && this.bytesOf(id).length === 0;
    if (chances && !isControl) this.held.push({ id, ...chances });
    const released = this.release(parsed);
    if (isControl && this.holdsMarkup()) this.held = [];
    return released;
  }

  release({ reasoning, answer }: Reply): ScoredToken[] {
    if (this.format === 'chat' && !reasoning && !answer) return [];
    const { offset } = this;
    const section = reasoning ? 'reasoning' : 'answer';
    this.offset += answer.length;
    return this.held.splice(0).map((token) => ({ ...token, section, offset }));
  }

  /** Held tokens that form whole characters and gave no text must be markup. */
  private holdsMarkup(): boolean {
    return isUtf8(Buffer.concat(this.held.map(({ id }) => this.bytesOf(id))));
  }
}
