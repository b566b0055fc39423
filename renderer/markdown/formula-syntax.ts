import type { Code, Construct, Effects, State, Token } from 'micromark-util-types';

declare module 'micromark-util-types' {
  interface TokenTypeMap {
    formulaBlock: 'formulaBlock';
    formula: 'formula';
    formulaLine: 'formulaLine';
  }
  interface Token {
    /** Missing from a formula that was never closed. */
    formula?: { tex: string; displayed: boolean };
  }
}

export interface Delimiters {
  opener: string;
  closer: string;
  /** Whether such a formula has a line to itself even when it is written within a sentence. */
  displayed?: boolean;
  /** Judges what the delimiters enclose within a sentence, given the character after them. */
  enclose?: (tex: string, next: string) => boolean;
}

/** Micromark gives line ends, tabs and the end of the text codes of their own. */
function characterOf(code: Code): string {
  if (code === null) return '';
  return code < -2 ? '\n' : code < 0 ? ' ' : String.fromCharCode(code);
}

/** Consumes a formula a character at a time. */
class Formula {
  source = '';
  /** The last two symbols after the opener. A backslash is one with the character after it. */
  private symbols = ['', ''];
  private token: Token | undefined;
  private inLine = false;

  constructor(
    private readonly effects: Effects,
    private readonly delimiters: Delimiters,
  ) {}

  get opened(): boolean {
    return this.source.length >= this.delimiters.opener.length;
  }

  get tex(): string {
    return this.source.slice(this.delimiters.opener.length, -this.delimiters.closer.length);
  }

  accepts(code: Code): boolean {
    return this.opened || characterOf(code) === this.delimiters.opener[this.source.length];
  }

  endsWith(delimiter: string): boolean {
    return this.symbols[1] === delimiter || this.symbols.join('') === delimiter;
  }

  take(code: Code): void {
    const character = characterOf(code);
    const [before, last] = this.symbols as [string, string];
    if (this.opened) this.symbols = last === '\\' ? [before, last + character] : [last, character];
    this.source += character;
    this.token ??= this.effects.enter('formula');
    // Micromark needs each line end in a token of its own.
    if (character === '\n') this.endLine();
    if (!this.inLine) this.effects.enter('formulaLine');
    this.inLine = true;
    this.effects.consume(code);
    if (character === '\n') this.endLine();
  }

  endLine(): void {
    if (this.inLine) this.effects.exit('formulaLine');
    this.inLine = false;
  }

  end(displayed: boolean): void {
    this.endLine();
    this.effects.exit('formula');
    if (this.endsWith(this.delimiters.closer)) this.token!.formula = { tex: this.tex, displayed };
  }
}

/** A formula within a paragraph, a heading or a table's cell. */
export function formulaSpan(delimiters: Delimiters): Construct {
  const { opener, closer, displayed = false, enclose = () => true } = delimiters;
  return {
    tokenize(effects, ok, nok) {
      const formula = new Formula(effects, delimiters);
      return function inside(code): State | undefined {
        if (formula.endsWith(closer)) {
          if (!formula.tex.trim() || !enclose(formula.tex, characterOf(code))) return nok(code);
          formula.end(displayed);
          return ok(code);
        }
        // Giving up at the next opener keeps a text that is full of them from taking square time.
        if (code === null || !formula.accepts(code) || formula.endsWith(opener)) return nok(code);
        formula.take(code);
        return inside;
      };
    },
  };
}

/** Passes if the next line is still in the same quote or list item, and has text if it must. */
function nextLine(mayBeBlank: boolean): Construct {
  return {
    partial: true,
    tokenize(effects, ok, nok) {
      const atStart: State = (code) => {
        const blank = characterOf(code) === '\n' && !mayBeBlank;
        return blank || this.parser.lazy[this.now().line] ? nok(code) : ok(code);
      };
      return (code) => {
        effects.enter('lineEnding');
        effects.consume(code);
        effects.exit('lineEnding');
        return atStart;
      };
    },
  };
}

/** A formula that starts a line. None of its own lines can then start a list or a heading. */
export function formulaBlock(delimiters: Delimiters): Construct {
  return {
    concrete: true,
    tokenize(effects, ok, nok) {
      const formula = new Formula(effects, delimiters);
      let firstLine: string | undefined;
      const endsLine = (code: Code): boolean => code === null || characterOf(code) === '\n';

      const inside: State = (code) => {
        if (!formula.accepts(code)) return nok(code);
        if (code === null || formula.endsWith(delimiters.closer)) return close(code);
        if (!endsLine(code)) return take(code);
        if (this.interrupt) return close(code);
        firstLine ??= formula.source.trim();
        formula.endLine();
        return effects.check(nextLine(firstLine === delimiters.opener), take, close)(code);
      };
      const take: State = (code) => {
        formula.take(code);
        return inside;
      };
      const close: State = (code) => {
        formula.end(true);
        if (endsLine(code)) return finish(code);
        effects.enter('chunkText', { contentType: 'text' });
        return after(code);
      };
      const after: State = (code) => {
        if (endsLine(code)) {
          effects.exit('chunkText');
          return finish(code);
        }
        // A sentence that only begins with a formula.
        if (firstLine === undefined && characterOf(code) !== ' ') return nok(code);
        effects.consume(code);
        return after;
      };
      const finish: State = (code) => {
        effects.exit('formulaBlock');
        return ok(code);
      };
      return (code) => {
        effects.enter('formulaBlock');
        return inside(code);
      };
    },
  };
}
