import { isObject, type JsonObject } from '../base/json';
import { schemaProblem } from '../grammar/grammar';
import { formatSchema } from '../text/messages';
import type { ModelText } from '../text/model-text';
import { InvalidInput } from '../text/validation';
import type { ChatBody } from './openai-request';

export interface CallRule {
  /** Those that may be called, each with the schema of its arguments. */
  tools: { name: string; schema: JsonObject; strict: boolean }[];
  required: boolean;
  single: boolean;
}

/** What a request's fields hold its reply to. With both, the reply is one or the other. */
export interface Shape {
  schema?: JsonObject;
  calls?: CallRule;
}

interface ToolFunction {
  name: string;
  parameters?: unknown;
  strict?: unknown;
}

const ANY_OBJECT = { type: 'object' };
const NO_ARGUMENTS = { type: 'object', additionalProperties: false };

/** Undefined if no grammar can take the schema, which only a strict one is refused for. */
async function enforceable(
  schema: JsonObject,
  strict: unknown,
  field: string,
): Promise<JsonObject | undefined> {
  const problem = await schemaProblem(schema);
  if (problem === null) return schema;
  if (strict !== true) return undefined;
  throw new InvalidInput(
    `${problem} Without "strict", the model is only asked to follow it.`,
    field,
  );
}

async function answerSchema({ response_format: format }: ChatBody): Promise<Shape['schema']> {
  if (format?.type !== 'json_schema')
    return format?.type === 'json_object' ? ANY_OBJECT : undefined;
  const schema = formatSchema(format);
  return isObject(schema)
    ? enforceable(schema, format.json_schema.strict, 'response_format')
    : undefined;
}

async function callRule(
  text: ModelText,
  { tools, messages, tool_choice: choice, parallel_tool_calls: parallel }: ChatBody,
  hasSchema: boolean,
): Promise<CallRule | undefined> {
  const named = isObject(choice) ? choice.function.name : undefined;
  const required = choice === 'required' || named !== undefined;
  const callable = [...(tools ?? []), ...messages.flatMap((message) => message.tools ?? [])]
    .map((tool) => tool.function)
    .filter((tool): tool is ToolFunction => isObject(tool) && typeof tool.name === 'string')
    .filter(({ name }) => choice !== 'none' && name === (named ?? name));
  if (named !== undefined && callable.length === 0) {
    throw new InvalidInput(`There is no tool "${named}"`, 'tool_choice');
  }
  const isBound = required || callable.some(({ strict }) => strict === true);
  if (callable.length === 0 || !(isBound || hasSchema)) return undefined;
  if (!text.callNotations?.length) {
    if (!isBound) return undefined;
    const problem = "This model's tool calls cannot be constrained";
    throw new InvalidInput(problem, required ? 'tool_choice' : 'tools');
  }
  const rule: CallRule = { tools: [], required, single: named !== undefined || parallel === false };
  for (const { name, parameters, strict } of callable) {
    const given = isObject(parameters) ? { ...parameters, ...ANY_OBJECT } : NO_ARGUMENTS;
    const schema = await enforceable(given, strict, `tools.${name}`);
    rule.tools.push({ name, schema: schema ?? ANY_OBJECT, strict: strict === true });
  }
  return rule;
}

/** Whether a reply that can't have its shape must be refused, and not merely asked for. */
export function isPromised({ response_format: format, tool_choice: choice }: ChatBody): boolean {
  const isStrict = format?.type === 'json_schema' && format.json_schema.strict === true;
  return isStrict || choice === 'required' || isObject(choice);
}

/** Undefined if the reply is free. Throws an `InvalidInput` for a promise that can't be kept. */
export async function shapeOf(text: ModelText, body: ChatBody): Promise<Shape | undefined> {
  const schema = await answerSchema(body);
  const calls = await callRule(text, body, schema !== undefined);
  if (calls?.required) return { calls };
  return (schema ?? calls) && { schema, calls };
}
