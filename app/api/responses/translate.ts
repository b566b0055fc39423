import { samplingFields } from '../../completion/sampling-fields';
import type { ChatMessage } from '../../text/messages';
import { paragraphs } from '../answers/dialect';
import { liveChatRequest, type LiveRequest } from '../answers/request';
import type { FunctionTool, Item, ResponsesBody } from './request';

const textsOf = (parts?: { text: string }[] | null): string[] =>
  (parts ?? []).map(({ text }) => text);

/** Models know one list of tools, so a namespace becomes part of the name. */
export function flatName(tool: { name: string; namespace?: string | null }): string {
  return tool.namespace ? `${tool.namespace}__${tool.name}` : tool.name;
}

export function functionsOf({ tools }: ResponsesBody): (FunctionTool & { namespace?: string })[] {
  return (tools ?? []).flatMap((tool) => {
    if (tool.type !== 'namespace') return tool.type === 'function' ? [tool] : [];
    return tool.tools.map((member, at) => ({
      ...member,
      namespace: tool.name,
      // What is said of the namespace is said once.
      description: [at === 0 && tool.description, member.description].filter(Boolean).join('\n\n'),
    }));
  });
}

/** The reasoning, text and calls of one reply are separate items, and become one message. */
function chatMessages(instructions: string[], items: Item[]): ChatMessage[] {
  const system = [...instructions];
  const messages: ChatMessage[] = [];
  const reply = (): ChatMessage & { content: string; reasoning_content: string } => {
    if (messages.at(-1)?.role !== 'assistant') {
      messages.push({ role: 'assistant', content: '', reasoning_content: '', tool_calls: [] });
    }
    return messages.at(-1) as ReturnType<typeof reply>;
  };
  for (const item of items) {
    if (item.type === 'reasoning') {
      const parts = item.content?.length ? item.content : item.summary;
      reply().reasoning_content += textsOf(parts).join('');
    } else if (item.type === 'function_call') {
      const called = { name: flatName(item), arguments: item.arguments };
      reply().tool_calls!.push({ id: item.call_id, function: called });
    } else if (item.type === 'function_call_output') {
      const content = paragraphs(textsOf(item.output));
      messages.push({ role: 'tool', tool_call_id: item.call_id, content });
    } else if (item.role === 'assistant') {
      reply().content += textsOf(item.content).join('');
    } else if (item.role === 'user' || messages.length > 0) {
      const role = item.role === 'user' ? 'user' : 'system';
      messages.push({ role, content: paragraphs(textsOf(item.content)) });
    } else for (const text of textsOf(item.content)) system.push(text);
  }
  if (system.length > 0) messages.unshift({ role: 'system', content: paragraphs(system) });
  return messages;
}

/** `items` are the whole conversation, with any earlier responses put in. */
export function chatRequestOf(body: ResponsesBody, items: Item[]): LiveRequest {
  const { instructions, tool_choice: choice } = body;
  const format = body.text?.format;
  return liveChatRequest(body.model, {
    ...samplingFields.parse(body),
    messages: chatMessages(instructions ? [instructions] : [], items),
    tools: functionsOf(body).map((tool) => ({
      type: 'function',
      function: {
        name: flatName(tool),
        description: tool.description || undefined,
        parameters: tool.parameters ?? undefined,
        strict: tool.strict || undefined,
      },
    })),
    tool_choice:
      choice && typeof choice === 'object' ? { type: 'function', function: choice } : choice,
    parallel_tool_calls: body.parallel_tool_calls,
    response_format: format?.type === 'json_schema' ? { ...format, json_schema: format } : format,
    reasoning_effort: body.reasoning?.effort,
    max_tokens: body.max_output_tokens,
  });
}
