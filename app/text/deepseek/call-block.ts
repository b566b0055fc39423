import { joinArguments, spaced, splitArguments, type Argument } from '../spaced-json';
import type { ToolCall } from '../model-text';
import { SPELLINGS } from './markers';

const INVOKE = /^invoke\s+name="(.*?)"\s*>(.*)$/s;
const PARAMETER = /^parameter\s+name="(.*?)"(?:\s+string="(true|false)")?\s*>(.*)$/s;

/**
 * Reads the tags of a reply's tool calls. Only the DSML token starts a tag, so a value may hold any
 * text. A call that was held to a schema has one JSON object in place of its parameters.
 */
export class CallBlock {
  /** What it has been given since its last call, to be shown if no call comes of that. */
  unused = '';
  private sinceTag = '';
  private closing = false;
  private call?: { name: string; members: Argument[] };

  /** `bracket` is the text that led up to the first DSML token. */
  constructor(bracket: string) {
    this.unused = bracket + SPELLINGS.dsml;
  }

  /** The text after the block, or undefined while it is open. */
  get rest(): string | undefined {
    return this.closing ? /^tool_calls\s*>(.*)$/s.exec(this.sinceTag)?.[1] : undefined;
  }

  write(text: string): ToolCall[] {
    this.sinceTag += text;
    this.unused += text;
    if (!this.call || !this.closing || !/^invoke\s*>/.test(this.sinceTag)) return [];
    const { name, members } = this.call;
    this.call = undefined;
    this.unused = '';
    return [{ name, arguments: spaced(joinArguments(members)) }];
  }

  /** Takes the DSML token, which ends the text of the tag before. */
  nextTag(): void {
    if (!this.closing) this.open(this.sinceTag.replace(/<\/?$/, ''));
    this.closing = this.sinceTag.endsWith('</');
    this.sinceTag = '';
    this.unused += SPELLINGS.dsml;
  }

  private open(tag: string): void {
    const [, name, body] = INVOKE.exec(tag) ?? [];
    if (name !== undefined) this.call = { name, members: splitArguments(body!.trim()) ?? [] };
    const [, key, isString, text] = PARAMETER.exec(tag) ?? [];
    if (key === undefined) return;
    this.call?.members.push({ key, type: isString === 'false' ? 'json' : 'string', text: text! });
  }
}
