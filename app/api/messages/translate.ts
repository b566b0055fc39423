import type { ChatMessage } from '../../text/messages';
import { samplingFields } from '../../completion/sampling-fields';
import { InvalidInput } from '../../text/validation';
import { paragraphs } from '../answers/dialect';
import { liveChatRequest, type LiveRequest } from '../answers/request';
import type { Block, MessagesBody, Tool } from './request';

type Turn = MessagesBody['messages'][number];

/** Claude Code starts its system prompt with this, and a value that differs in each conversation. */
const BILLING_LINE = /^x-anthropic-billing-header:.*\n*/;

const MISPLACED: Record<Turn['role'], Block['type'][]> = {
  user: ['thinking', 'tool_use'],
  system: ['thinking', 'tool_use', 'tool_result'],
  assistant: ['tool_result', 'tool_addition', 'tool_removal'],
};

function functionOf({ name, description, input_schema: parameters, strict }: Tool): object {
  return { type: 'function', function: { name, description, parameters, strict } };
}

function replyOf(blocks: Block[]): ChatMessage {
  const reply = { content: '', reasoning_content: '' };
  const calls: ChatMessage['tool_calls'] = [];
  for (const block of blocks) {
    if (block.type === 'text') reply.content += block.text;
    if (block.type === 'thinking') reply.reasoning_content += block.thinking;
    if (block.type === 'tool_use') {
      calls.push({ id: block.id, function: { name: block.name, arguments: block.input } });
    }
  }
  return { role: 'assistant', ...reply, tool_calls: calls };
}

/** Neighbours of one role count as one message. */
function merged(messages: Turn[]): Turn[] {
  const turns: Turn[] = [];
  for (const [index, { role, content }] of messages.entries()) {
    const wrong = content.find(({ type }) => MISPLACED[role].includes(type));
    if (wrong) {
      const problem = `A message of the role "${role}" cannot have a ${wrong.type} block`;
      throw new InvalidInput(problem, `messages[${index}].content`);
    }
    if (turns.at(-1)?.role !== role) turns.push({ role, content: [] });
    for (const block of content) turns.at(-1)!.content.push(block);
  }
  return turns;
}

class History {
  /** Each is described where it is first named, so that loading one leaves the opening as it was. */
  private readonly deferred: Map<string, Tool>;

  constructor(private readonly body: MessagesBody) {
    const deferred = (body.tools ?? []).filter((tool) => tool.defer_loading);
    this.deferred = new Map(deferred.map((tool) => [tool.name, tool]));
  }

  /** System messages before the first reply join the system prompt, which conversations share. */
  messages(): ChatMessage[] {
    const turns = merged(this.body.messages);
    const firstReply = turns.findIndex(({ role }) => role === 'assistant');
    const isEarly = ({ role }: Turn, at: number): boolean =>
      role === 'system' && (firstReply < 0 || at < firstReply);
    const system = [
      ...(this.body.system ?? []).map(({ text }) => text.replace(BILLING_LINE, '')),
      ...turns.filter(isEarly).flatMap(({ content }) => this.textsOf(content)),
    ].filter(Boolean);
    return [
      ...(system.length > 0 ? [{ role: 'system' as const, content: paragraphs(system) }] : []),
      ...turns.filter((turn, at) => !isEarly(turn, at)).flatMap((turn) => this.turn(turn)),
    ];
  }

  private turn({ role, content }: Turn): ChatMessage[] {
    if (role === 'assistant') return [replyOf(content)];
    const results = content
      .filter((block) => block.type === 'tool_result')
      .map((result): ChatMessage => {
        const texts = (result.content ?? []).map((part) =>
          part.type === 'text' ? part.text : this.announce(part.tool_name),
        );
        const text = (result.is_error ? 'Error: ' : '') + texts.join('\n\n');
        return { role: 'tool', tool_call_id: result.tool_use_id, content: text };
      });
    const texts = this.textsOf(content);
    if (results.length > 0 && texts.length === 0) return results;
    return [...results, { role, content: paragraphs(texts) }];
  }

  private textsOf(blocks: Block[]): string[] {
    return blocks.flatMap((block) => {
      if (block.type === 'tool_addition') return this.announce(block.tool.name);
      if (block.type === 'tool_removal')
        return `The tool ${block.tool.name} is no longer available.`;
      return block.type === 'text' ? block.text : [];
    });
  }

  private announce(name: string): string {
    const tool = this.deferred.get(name);
    this.deferred.delete(name);
    return `The tool ${name} is available${tool ? `: ${JSON.stringify(functionOf(tool))}` : '.'}`;
  }
}

function toolChoiceOf({ tool_choice: choice }: MessagesBody): unknown {
  if (choice?.type === 'tool') return { type: 'function', function: { name: choice.name } };
  return choice?.type === 'any' ? 'required' : choice?.type;
}

export function chatRequestOf(body: MessagesBody): LiveRequest {
  const { thinking, output_config: output } = body;
  const format = output?.format ?? body.output_format;
  const thinks = thinking && thinking.type !== 'disabled';
  const messages = new History(body).messages();
  return liveChatRequest(body.model, {
    ...samplingFields.parse(body),
    messages,
    continue_final_message: messages.at(-1)?.role === 'assistant',
    tools: body.tools?.filter((tool) => !tool.defer_loading).map(functionOf),
    tool_choice: toolChoiceOf(body),
    parallel_tool_calls: !body.tool_choice?.disable_parallel_tool_use,
    response_format: format && {
      type: 'json_schema',
      json_schema: { schema: format.schema, strict: true },
    },
    reasoning_effort: thinks ? output?.effort : 'none',
    thinking_token_budget: thinking?.budget_tokens,
    max_tokens: body.max_tokens,
    stop: body.stop_sequences,
  });
}
