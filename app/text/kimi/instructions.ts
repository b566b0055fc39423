import { formatSchema, type ChatOptions } from '../messages';
import { InvalidInput } from '../validation';
import { sortedJson } from '../spaced-json';

/** A system message whose words the model was trained on. They must stay exactly as they are. */
export interface Instruction {
  type: string;
  body: string;
}

const fenced = (value: unknown): string => `\`\`\`json\n${sortedJson(value)}\n\`\`\``;

export function addedTools(tools: unknown[]): Instruction {
  const body =
    '## New Tools Available\nThe system dynamically extends the toolset via lazy-loading.\n' +
    'You have access to all existing and extended tools.\n' +
    `Here are the specs for the extended tools.\n\n${fenced(tools)}`;
  return { type: 'tool-declare', body };
}

export function beforeMessages(options: ChatOptions, hasMediumEffort: boolean): Instruction[] {
  const { tools, thinking = true, thinking_effort: effort = 'max' } = options;
  const instructions: Instruction[] = [];
  if (tools?.length) {
    const body = `# Tools\nHere are the available tools, described in JSONSchema.\n\n${fenced(tools)}`;
    instructions.push({ type: 'tool-declare', body });
  }
  if (thinking && effort !== null) {
    // The fixed text names `medium` for K3 too, whose encoder refuses it.
    const efforts = ['low', ...(hasMediumEffort ? ['medium'] : []), 'high', 'max'];
    if (!efforts.includes(effort)) {
      throw new InvalidInput(
        `Expected one of ${efforts.join(', ')}, not "${effort}"`,
        'thinking_effort',
      );
    }
    const body =
      '`thinking_effort` guides on how much to think in your thinking channel (not including the ' +
      'response channel), supported values include `low`, `medium`, `high`, and `max`.\n' +
      `Now the system is invoked with \`thinking_effort=${effort}\`.`;
    instructions.push({ type: 'thinking-effort', body });
  }
  return instructions;
}

export function afterMessages(options: ChatOptions): Instruction[] {
  const { tool_choice: choice, response_format: format } = options;
  const instructions: Instruction[] = [];
  if (choice === 'required' || choice === 'none') {
    const rule = choice === 'required' ? 'MUST call tools' : 'MUST NOT call any tools';
    const body = `The system is invoked with \`tool_choice=${choice}\`.\nYou ${rule} in the next message.`;
    instructions.push({ type: 'tool-choice', body });
  }
  if (format?.type === 'json_object' || format?.type === 'json_schema') {
    let body =
      `The system is invoked with \`response_format=${format.type}\`.\nYour response must be raw ` +
      'JSON data without markdown code blocks (```json) or any additional formatting.';
    if (format.type === 'json_schema') {
      body += `\nThe JSON data must match the following schema:\n${fenced(formatSchema(format))}`;
    }
    instructions.push({ type: 'response-format', body });
  }
  return instructions;
}
