import { emptyReply, extendReply, type Reply, type ReplyParser } from '../model-text';
import { StreamDecoder, type TokenBytes } from '../stream-decoder';
import { SpelledCalls } from './spelled-calls';
import { readCalls, type ToolSchemas } from './written-calls';

/** The tokens that structure a reply, where the model has them. */
export interface Markup {
  think?: number;
  endThink?: number;
  call?: number;
  endCall?: number;
  /** `</think>` with the line breaks that stand around it. */
  reasoningEnd: number[];
  bytesOf: TokenBytes;
}

type Section = 'reasoning' | 'answer' | 'call';

export class StandardReplyParser implements ReplyParser {
  private readonly decoder: StreamDecoder;
  private readonly spelled: SpelledCalls;
  private section: Section;
  /** The line breaks that follow a tag are layout, not content. */
  private afterTag = true;
  private callText = '';

  constructor(
    private readonly markup: Markup,
    prompt: readonly number[],
    private readonly tools: ToolSchemas = new Map(),
  ) {
    this.spelled = new SpelledCalls(tools);
    this.decoder = new StreamDecoder(markup.bytesOf);
    // Some templates open the reasoning themselves, with at most a line break after the tag.
    this.section = prompt.slice(-2).some((id) => id === markup.think) ? 'reasoning' : 'answer';
  }

  get reasoning(): boolean {
    return this.section === 'reasoning';
  }

  push(id: number): Reply {
    const { think, endThink, call, endCall } = this.markup;
    if (id === think) return this.enter('reasoning');
    if (id === call) return this.enter('call');
    if (id === endThink || id === endCall) return this.enter('answer');
    return this.write(this.decoder.push(id));
  }

  end(cutShort: boolean): Reply {
    return cutShort && this.section === 'call' ? emptyReply() : this.enter('answer', cutShort);
  }

  reasoningEnd(): number[] {
    return this.markup.reasoningEnd;
  }

  /** The ids that close the reasoning or call that is still open. */
  missingTags(): number[] {
    const { reasoningEnd, endCall } = this.markup;
    if (this.section === 'call' && endCall !== undefined) return [endCall];
    return this.reasoning ? reasoningEnd : [];
  }

  private enter(section: Section, cutShort = false): Reply {
    const added = this.write(this.decoder.flush());
    if (this.section === 'answer') extendReply(added, this.spelled.end(cutShort));
    if (this.section === 'call') {
      const calls = readCalls(this.callText, this.tools);
      if (calls) added.toolCalls = calls;
      else added.answer = this.callText;
    }
    this.section = section;
    this.afterTag = true;
    this.callText = '';
    return added;
  }

  private write(decoded: string): Reply {
    const text = this.afterTag ? decoded.trimStart() : decoded;
    if (text) this.afterTag = false;
    if (this.section === 'answer') return this.spelled.push(text);
    if (this.section === 'reasoning') return { ...emptyReply(), reasoning: text };
    this.callText += text;
    return emptyReply();
  }
}
