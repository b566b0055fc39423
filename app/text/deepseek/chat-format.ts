import { isObject, type JsonObject } from '../../base/json';
import { spaced, spacedJson, splitArguments } from '../spaced-json';
import {
  formatSchema,
  reasoningOf,
  sampledIds,
  textParts,
  type ChatMessage,
  type ChatOptions,
  type RequestedCall,
} from '../messages';
import type { Segment } from '../tokenizer';
import { InvalidInput } from '../validation';
import { AFTER_TOOLS, BEFORE_SCHEMA, BEFORE_TOOLS, EFFORTS } from './instructions';
import { withMarkers, type Markers } from './markers';

const BLANK_LINE = '\n\n';

const textOf = (message: ChatMessage): string => textParts(message).join(BLANK_LINE);
const isInput = (message?: ChatMessage): boolean =>
  message?.role === 'user' || message?.role === 'tool';

function effortText({ thinking = true, thinking_effort: effort }: ChatOptions): string {
  const text = thinking ? EFFORTS.get(effort ?? 'low') : '';
  if (text !== undefined) return text;
  const known = [...EFFORTS.keys()].join(', ');
  throw new InvalidInput(`Expected one of ${known}, not "${effort}"`, 'thinking_effort');
}

function schemaText({ response_format: format }: ChatOptions): string {
  if (format?.type !== 'json_schema' && format?.type !== 'json_object') return '';
  return BEFORE_SCHEMA + spacedJson(formatSchema(format) ?? { type: 'object' });
}

/** Adjacent user messages and tool results make one turn. Any other message is a turn alone. */
function turnsOf(messages: readonly ChatMessage[]): ChatMessage[][] {
  const turns: ChatMessage[][] = [];
  for (const [index, message] of messages.entries()) {
    if (isInput(message) && isInput(messages[index - 1])) turns.at(-1)!.push(message);
    else turns.push([message]);
  }
  return turns;
}

/** Call ids never reach the prompt, so the results take their places in the order of the calls. */
function inputText(turn: ChatMessage[], calls: RequestedCall[]): string {
  const placeOf = ({ tool_call_id: id }: ChatMessage): number =>
    Math.max(
      0,
      calls.findIndex((call) => call.id === id),
    );
  const results = turn
    .filter(({ role }) => role === 'tool')
    .sort((a, b) => placeOf(a) - placeOf(b));
  let next = 0;
  return turn
    .map((message) =>
      message.role === 'user'
        ? textOf(message)
        : `<tool_result>${textOf(results[next++]!)}</tool_result>`,
    )
    .join(BLANK_LINE);
}

/** Writes a conversation as DeepSeek V4's encoder does. Adjacent texts belong together. */
export class ChatFormat {
  constructor(
    private readonly markers: Markers,
    /** Whether sampled ids stop in the middle of their tool calls. */
    private readonly endsInCalls: (reply: readonly number[], thinking: boolean) => boolean,
  ) {}

  render(messages: readonly ChatMessage[], options: ChatOptions): Segment[] {
    const { thinking = true, variables } = options;
    const { begin, user, assistant, think, endThink } = this.markers;
    const hasSystem = messages.some(({ role }) => role === 'system');
    const turns = turnsOf(hasSystem ? messages : [{ role: 'system' }, ...messages]);
    const firstSystem = turns.findIndex(([message]) => message!.role === 'system');
    const lastInput = turns.findLastIndex(([message]) => isInput(message));
    const hasTools = [options, ...messages].some(({ tools }) => tools?.length);
    const keepsReasoning = hasTools || variables?.drop_thinking === false;

    let calls: RequestedCall[] = [];
    const written = turns.flatMap((turn, index): Segment[] => {
      const message = turn[0]!;
      if (message.role === 'system')
        return this.system(message, index === firstSystem ? options : {});
      if (message.role !== 'assistant') return [user, inputText(turn, calls)];
      calls = message.tool_calls ?? [];
      return this.reply(message, options, thinking && (keepsReasoning || index > lastInput));
    });
    const prompts = options.add_generation_prompt ?? messages.at(-1)?.role !== 'assistant';
    const opening = prompts ? [assistant, thinking ? think : endThink] : [];
    return [begin, effortText(options), ...written, ...opening];
  }

  openingTag(name: string, attributes: Record<string, string | boolean> = {}): Segment[] {
    const written = Object.entries(attributes).map(([key, value]) => ` ${key}="${value}"`);
    return ['<', this.markers.dsml, `${name}${written.join('')}>`];
  }

  closingTag(name: string): Segment[] {
    return ['</', this.markers.dsml, `${name}>`];
  }

  /** What stands between an answer and its first call. */
  callsOpening(): Segment[] {
    return [BLANK_LINE, ...this.openingTag('tool_calls'), '\n'];
  }

  private system(message: ChatMessage, options: ChatOptions): Segment[] {
    const tools = [...(message.tools ?? []), ...(options.tools ?? [])];
    return [textOf(message), ...this.tools(tools), schemaText(options)];
  }

  private tools(tools: JsonObject[]): Segment[] {
    if (tools.length === 0) return [];
    const schemas = tools.map((tool) => spacedJson(isObject(tool.function) ? tool.function : tool));
    return [...withMarkers(BEFORE_TOOLS, this.markers), schemas.join('\n'), AFTER_TOOLS];
  }

  private reply(message: ChatMessage, options: ChatOptions, withReasoning: boolean): Segment[] {
    const { assistant, think, endThink, end } = this.markers;
    const [reasoning, answer] = this.sampledParts(message, options) ?? [
      [reasoningOf(message)],
      [textOf(message), ...this.calls(message.tool_calls ?? [])],
    ];
    return [assistant, ...(withReasoning ? [think, ...reasoning] : []), endThink, ...answer, end];
  }

  private sampledParts(message: ChatMessage, options: ChatOptions): [Segment[], Segment[]] | null {
    const { thinking = true } = options;
    const ids = sampledIds(message, options);
    if (!ids || this.endsInCalls(ids, thinking)) return null;
    if (!thinking) return [[], [...ids]];
    const end = ids.indexOf(this.markers.endThink);
    return end < 0 ? [[...ids], []] : [ids.slice(0, end), ids.slice(end + 1)];
  }

  private calls(calls: RequestedCall[]): Segment[] {
    if (calls.length === 0) return [];
    const written = calls.flatMap((call) => this.call(call));
    return [...this.callsOpening(), ...written, ...this.closingTag('tool_calls')];
  }

  private call({ function: { name, arguments: given } }: RequestedCall): Segment[] {
    const members = splitArguments(given ?? '') ?? [
      { key: 'arguments', type: 'string', text: given as string },
    ];
    const parameters = members.flatMap(({ key, type, text }) => [
      ...this.openingTag('parameter', { name: key, string: type === 'string' }),
      type === 'string' ? text : spaced(text),
      ...this.closingTag('parameter'),
      '\n',
    ]);
    const body = parameters.length > 0 ? parameters : ['\n'];
    return [
      ...this.openingTag('invoke', { name }),
      '\n',
      ...body,
      ...this.closingTag('invoke'),
      '\n',
    ];
  }
}
