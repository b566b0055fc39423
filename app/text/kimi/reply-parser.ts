import { emptyReply, type Reply, type ReplyParser } from '../model-text';
import { StreamDecoder, type TokenBytes } from '../stream-decoder';
import { joinArguments, type Argument } from '../spaced-json';
import type { ControlIds } from './control-ids';

/** How deep each element stands. Opening one closes whatever is open at its depth or below. */
const DEPTHS = { message: 0, think: 1, response: 1, tools: 1, call: 2, argument: 3, json: 3 };

export type TagName = keyof typeof DEPTHS;
export const TAG_NAMES = Object.keys(DEPTHS) as TagName[];

export interface Markup {
  control: ControlIds;
  names: Record<TagName, number[]>;
  bytesOf: TokenBytes;
}

interface Element {
  name: TagName;
  attributes: Map<string, string>;
  text: string;
  members: Argument[];
}

const isTagName = (name: string): name is TagName => Object.hasOwn(DEPTHS, name);

function newElement(name: TagName, tag = ''): Element {
  const attributes = new Map<string, string>();
  for (const [, key, value] of tag.matchAll(/ (\w+)="([^"]*)"/g)) {
    attributes.set(key!, value!.replaceAll('&quot;', '"').replaceAll('&amp;', '&'));
  }
  return { name, attributes, text: '', members: [] };
}

/** Reads ids, not text, so a reply can quote any markup. Tags that K3 is known to skip are implied. */
export class KimiReplyParser implements ReplyParser {
  private readonly decoder: StreamDecoder;
  private readonly open: Element[];
  private tag?: { closing: boolean; text: string };
  private responded: boolean;
  private added = emptyReply();

  constructor(
    private readonly markup: Markup,
    thinking: boolean,
  ) {
    this.decoder = new StreamDecoder(markup.bytesOf);
    this.open = [newElement('message'), newElement(thinking ? 'think' : 'response')];
    this.responded = !thinking;
  }

  get reasoning(): boolean {
    return !this.tag && this.open.at(-1)?.name === 'think';
  }

  push(id: number): Reply {
    const { open, close, separator } = this.markup.control;
    if (id === open || id === close || id === separator) {
      this.write(this.decoder.flush());
      this.finishTag();
      if (id !== separator) this.tag = { closing: id === close, text: '' };
    } else {
      // A closing tag has no attributes, so text after its name means the separator was dropped.
      if (this.tag?.closing && isTagName(this.tag.text)) this.finishTag();
      this.write(this.decoder.push(id));
    }
    return this.takeAdded();
  }

  end(cutShort: boolean): Reply {
    this.write(this.decoder.flush());
    if (!cutShort) this.closeFrom(DEPTHS.message);
    return this.takeAdded();
  }

  reasoningEnd(): number[] {
    return [...this.tagIds('close', 'think'), ...this.tagIds('open', 'response')];
  }

  /** Closes the message from wherever it stands, and returns the ids that did it. */
  closeMessage(): number[] {
    const appended: number[] = [];
    const append = (ids: number[]): void => {
      for (const id of ids) this.push(id);
      appended.push(...ids);
    };
    if (this.tag?.text === '') append(this.markup.names[this.expectedName(this.tag.closing)]);
    if (this.tag) append([this.markup.control.separator]);
    while (this.open.length > 0) {
      const { name } = this.open.at(-1)!;
      const lacksResponse = name === 'message' && !this.responded;
      append(lacksResponse ? this.tagIds('open', 'response') : this.tagIds('close', name));
    }
    return appended;
  }

  private expectedName(closing: boolean): TagName {
    const inside = this.open.at(-1)?.name ?? 'message';
    if (closing) return inside;
    if (inside === 'tools') return 'call';
    if (inside === 'call') return 'argument';
    return this.responded ? 'tools' : 'response';
  }

  private tagIds(kind: 'open' | 'close', name: TagName): number[] {
    const { control, names } = this.markup;
    return [control[kind], ...names[name], control.separator];
  }

  private write(text: string): void {
    const inside = this.open.at(-1);
    if (this.tag) this.tag.text += text;
    else if (inside?.name === 'think') this.added.reasoning += text;
    else if (inside?.name === 'response' || inside?.name === 'message') this.added.answer += text;
    else if (inside?.name === 'argument' || inside?.name === 'json') inside.text += text;
  }

  private finishTag(): void {
    if (!this.tag) return;
    const { closing, text } = this.tag;
    this.tag = undefined;
    const name = text.split(' ', 1)[0]!;
    if (!isTagName(name) || this.open.length === 0) return;
    if (name === 'response') this.responded = true;
    if (closing) {
      const isOpen = this.open.some((element) => element.name === name);
      if (isOpen || name === 'response') this.closeFrom(DEPTHS[name]);
    } else if (name !== 'message') {
      this.closeFrom(DEPTHS[name]);
      this.open.push(newElement(name, text));
    }
  }

  private closeFrom(depth: number): void {
    while (this.open.length > 0 && DEPTHS[this.open.at(-1)!.name] >= depth) {
      const { name, attributes, text, members } = this.open.pop()!;
      const parent = this.open.at(-1)!;
      const tool = attributes.get('tool');
      if (name === 'argument') {
        const type = attributes.get('type') ?? 'string';
        parent.members.push({ key: attributes.get('key') ?? '', type, text });
      } else if (name === 'json') {
        parent.text = text;
      } else if (name === 'call' && tool) {
        this.added.toolCalls.push({ name: tool, arguments: text || joinArguments(members) });
      }
    }
  }

  private takeAdded(): Reply {
    const { added } = this;
    this.added = emptyReply();
    return added;
  }
}
