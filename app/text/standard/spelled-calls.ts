import { emptyReply, extendReply, type Reply } from '../model-text';
import { readCalls, type ToolSchemas } from './written-calls';

interface Spelling {
  opening: string;
  /** Without one, or if it never comes, the call runs to the end of the answer. */
  closing?: string;
  /** The tags are part of what `readCalls` reads. */
  keepsTags?: boolean;
}

const SPELLINGS: Spelling[] = [
  { opening: '<tool_call>', closing: '</tool_call>' },
  { opening: '<function=', closing: '</function>', keepsTags: true },
];

/** Llama 3 answers with nothing but its call. These are how one begins, less any spaces. */
const BARE_OPENINGS = ['{"name":', '[{"name":', '{"type":"function"'];
const BARE: Spelling = { opening: '', keepsTags: true };

/**
 * Finds calls that a model spells out in ordinary tokens. It holds back text that may be one, and
 * gives it up unchanged unless it proves to call only tools that were offered.
 */
export class SpelledCalls {
  private held = '';
  private open: Spelling | undefined;
  private atStart = true;
  private afterCall = false;

  constructor(private readonly tools: ToolSchemas) {}

  push(text: string): Reply {
    const reply = emptyReply();
    if (this.tools.size === 0) return { ...reply, answer: text };
    this.held += text;
    for (;;) {
      if (!this.open) reply.answer += this.takeText();
      const closing = this.open?.closing;
      const at = closing ? this.held.indexOf(closing) : -1;
      if (at < 0) return reply;
      extendReply(reply, this.settle(at, at + closing!.length));
    }
  }

  /** A call that was cut short is lost. Bare JSON may be no call, so it stays as text. */
  end(cutShort: boolean): Reply {
    const { open, held } = this;
    const settled = open && !cutShort ? this.settle(held.length, held.length) : undefined;
    this.held = '';
    this.open = undefined;
    return settled ?? { ...emptyReply(), answer: open && open !== BARE ? '' : held };
  }

  /** Takes all that lies before a call, or before what may yet become one. */
  private takeText(): string {
    if (this.afterCall) this.held = this.held.trimStart();
    if (this.held) this.afterCall = false;
    if (this.atStart) {
      const tight = this.held.replace(/\s/g, '');
      if (BARE_OPENINGS.some((opening) => tight.startsWith(opening))) this.open = BARE;
      else if (BARE_OPENINGS.some((opening) => opening.startsWith(tight))) return '';
      this.atStart = false;
      if (this.open) return '';
    }
    const { held } = this;
    let at = held.indexOf('<');
    for (; at >= 0; at = held.indexOf('<', at + 1)) {
      const rest = held.slice(at);
      this.open = SPELLINGS.find(({ opening }) => rest.startsWith(opening));
      if (this.open || SPELLINGS.some(({ opening }) => opening.startsWith(rest))) break;
    }
    this.held = at < 0 ? '' : held.slice(at);
    return at < 0 ? held : held.slice(0, at);
  }

  private settle(contentEnd: number, end: number): Reply {
    const { opening, keepsTags } = this.open!;
    const whole = this.held.slice(0, end);
    const content = keepsTags ? whole : whole.slice(opening.length, contentEnd);
    const calls = readCalls(content, this.tools);
    this.held = this.held.slice(end);
    this.open = undefined;
    this.afterCall = Boolean(calls?.every(({ name }) => this.tools.has(name)));
    return { ...emptyReply(), ...(this.afterCall ? { toolCalls: calls! } : { answer: whole }) };
  }
}
