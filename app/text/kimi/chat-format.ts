import {
  reasoningOf,
  sampledIds,
  textParts,
  type ChatMessage,
  type ChatOptions,
  type RequestedCall,
} from '../messages';
import type { Segment } from '../tokenizer';
import { addedTools, afterMessages, beforeMessages, type Instruction } from './instructions';
import { splitArguments } from '../spaced-json';
import type { ControlIds } from './control-ids';
import { placeToolResults, type PlacedMessage } from './tool-results';

type Segments = Segment[];
type Attributes = Record<string, string | number | undefined>;

/** Gives the ids that a sampled reply lacks before its end-of-message token. */
type MissingTags = (reply: readonly number[], thinking: boolean) => number[];

const escapeAttribute = (value: string): string =>
  value.replaceAll('&', '&amp;').replaceAll('"', '&quot;');

/** Writes a conversation in K3's markup, XTML. */
export class ChatFormat {
  constructor(
    private readonly control: ControlIds,
    private readonly hasMediumEffort: boolean,
    private readonly missingTags: MissingTags,
  ) {}

  render(messages: readonly ChatMessage[], options: ChatOptions): Segments {
    const { thinking = true, add_generation_prompt: prompts = true } = options;
    return [
      ...beforeMessages(options, this.hasMediumEffort).flatMap((instruction) =>
        this.instruction(instruction),
      ),
      ...placeToolResults(messages).flatMap((message) => this.turn(message, options)),
      ...afterMessages(options).flatMap((instruction) => this.instruction(instruction)),
      ...(prompts ? this.generationPrompt(thinking) : []),
    ];
  }

  private turn(message: PlacedMessage, options: ChatOptions): Segments {
    const { role, tools, tool, index } = message;
    const { thinking = true } = options;
    const sampled = sampledIds(message, options);
    if (sampled) {
      const ending = [...this.missingTags(sampled, thinking), this.control.endOfMessage];
      return [...this.generationPrompt(thinking), ...sampled, ...ending];
    }
    if (role === 'system' && tools?.length) return this.instruction(addedTools(tools));
    if (role === 'tool') return this.message({ role, tool: tool!, index }, textParts(message));
    const body = role === 'assistant' ? this.reply(message, thinking) : textParts(message);
    return this.message({ role, name: message.name || undefined }, body);
  }

  private reply(message: ChatMessage, thinking: boolean): Segments {
    const calls = (message.tool_calls ?? []).flatMap((call, index) => this.call(call, index + 1));
    return [
      ...(thinking ? this.element('think', {}, [reasoningOf(message)]) : []),
      ...this.element('response', {}, textParts(message)),
      ...(calls.length > 0 ? this.element('tools', {}, calls) : []),
    ];
  }

  private call({ function: called }: RequestedCall, index: number): Segments {
    const members = splitArguments(called.arguments ?? '');
    const body = members
      ? members.flatMap(({ key, type, text }) => this.element('argument', { key, type }, [text]))
      : this.element('json', { type: 'object' }, [called.arguments as string]);
    return this.element('call', { tool: called.name, index }, body);
  }

  private generationPrompt(thinking: boolean): Segments {
    const channel = this.openingTag(thinking ? 'think' : 'response', {});
    return [...this.openingTag('message', { role: 'assistant' }), ...channel];
  }

  private instruction({ type, body }: Instruction): Segments {
    return this.message({ role: 'system', type }, [body]);
  }

  private message(attributes: Attributes, body: Segments): Segments {
    return [...this.element('message', attributes, body), this.control.endOfMessage];
  }

  private element(name: string, attributes: Attributes, body: Segments): Segments {
    const { close, separator } = this.control;
    return [...this.openingTag(name, attributes), ...body, close, name, separator];
  }

  openingTag(name: string, attributes: Attributes): Segments {
    const written = Object.entries(attributes).flatMap(([key, value]) =>
      value === undefined ? [] : [` ${key}`, '="', escapeAttribute(String(value)), '"'],
    );
    return [this.control.open, name, ...written, this.control.separator];
  }
}
