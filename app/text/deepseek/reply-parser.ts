import { emptyReply, type Reply, type ReplyParser } from '../model-text';
import { StreamDecoder, type TokenBytes } from '../stream-decoder';
import { CallBlock } from './call-block';
import { SPELLINGS, type Markers } from './markers';

/** An answer's end that may turn out to lead into its calls. */
const MAY_OPEN_CALLS = /\n{0,2}<?$/;

export class DeepSeekReplyParser implements ReplyParser {
  private readonly decoder: StreamDecoder;
  private held = '';
  private block?: CallBlock;
  private hasCalled = false;

  constructor(
    private readonly markers: Markers,
    bytesOf: TokenBytes,
    public reasoning: boolean,
  ) {
    this.decoder = new StreamDecoder(bytesOf);
  }

  get inCalls(): boolean {
    return this.block !== undefined;
  }

  push(id: number): Reply {
    const { think, endThink, dsml } = this.markers;
    if (this.reasoning) {
      if (id === dsml) return this.write(this.decoder.flush() + SPELLINGS.dsml);
      if (id !== endThink) return this.write(this.decoder.push(id));
      const added = this.write(this.decoder.flush());
      this.reasoning = false;
      return added;
    }
    if (id === dsml) return this.beginTag();
    // A call may well write a file that has these in it.
    if (this.block && id === think) return this.write(SPELLINGS.think);
    if (this.block && id === endThink) return this.write(SPELLINGS.endThink);
    return this.write(this.decoder.push(id));
  }

  end(cutShort: boolean): Reply {
    const added = this.write(this.decoder.flush());
    added.answer += this.block && !cutShort ? this.leaveBlock() : this.held;
    this.held = '';
    this.block = undefined;
    return added;
  }

  reasoningEnd(): number[] {
    return [this.markers.endThink];
  }

  private beginTag(): Reply {
    const added = this.write(this.decoder.flush());
    if (this.block) this.block.nextTag();
    else this.block = new CallBlock(this.held);
    this.held = '';
    return added;
  }

  /** Markup that made no call is shown as it is, so that nothing is lost. */
  private leaveBlock(): string {
    const { unused, rest = '' } = this.block!;
    this.block = undefined;
    return this.hasCalled ? rest : unused;
  }

  private write(text: string): Reply {
    if (this.reasoning) return { ...emptyReply(), reasoning: text };
    if (this.block) {
      const toolCalls = this.block.write(text);
      this.hasCalled ||= toolCalls.length > 0;
      const answer = this.block.rest === undefined ? '' : this.leaveBlock();
      return { ...emptyReply(), answer, toolCalls };
    }
    const pending = this.held + text;
    const { index } = MAY_OPEN_CALLS.exec(pending)!;
    this.held = pending.slice(index);
    return { ...emptyReply(), answer: pending.slice(0, index) };
  }
}
