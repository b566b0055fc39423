import { z } from 'zod';
import { isObject, tryJson, type JsonObject } from '../../base/json';
import type { ToolCall } from '../model-text';

/** The JSON Schemas of the offered tools' arguments, by the tools' names. */
export type ToolSchemas = ReadonlyMap<string, unknown>;

export function toolSchemas(tools: readonly JsonObject[] = []): ToolSchemas {
  const functions = tools.map((tool) => (isObject(tool.function) ? tool.function : tool));
  return new Map(functions.map(({ name, parameters }) => [String(name), parameters]));
}

/** Llama writes several values with a semicolon between them, and others with a line break. */
function jsonValues(text: string): unknown[] {
  const values: unknown[] = [];
  let [depth, start, inString] = [0, 0, false];
  for (const { 0: mark, index } of text.matchAll(/\\.|["[\]{}]/gs)) {
    if (mark === '"') inString = !inString;
    if (inString || mark === '"') continue;
    depth += '[{'.includes(mark) ? 1 : -1;
    if (depth > 0) continue;
    values.push(tryJson(text.slice(start, index + 1).replace(/^\s*[;,]/, '')));
    start = index + 1;
  }
  return /^\s*;?\s*$/.test(text.slice(start)) ? values : [];
}

const jsonCalls = z
  .array(
    z.object({
      name: z.string(),
      arguments: z.unknown().optional(),
      parameters: z.unknown().optional(),
    }),
  )
  .min(1);

function readJsonCalls(text: string): ToolCall[] | undefined {
  return jsonCalls.safeParse(jsonValues(text).flat()).data?.map((call) => {
    const given = call.arguments ?? call.parameters ?? {};
    return {
      name: call.name,
      arguments: typeof given === 'string' ? given : JSON.stringify(given),
    };
  });
}

const member = (owner: unknown, key: string): unknown =>
  isObject(owner) && Object.hasOwn(owner, key) ? owner[key] : undefined;

function typeOf(value: unknown): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

/** Empty if the schema doesn't say. */
function typesOf(schema: unknown, depth = 0): string[] {
  const list = (key: string): unknown[] => [member(schema, key) ?? []].flat();
  const choices = depth < 8 ? [...list('anyOf'), ...list('oneOf'), ...list('allOf')] : [];
  return [
    ...list('type').map((type) => (type === 'integer' ? 'number' : String(type))),
    ...[...list('enum'), ...list('const')].map(typeOf),
    ...choices.flatMap((choice) => typesOf(choice, depth + 1)),
  ];
}

const PYTHON_WORDS = new Map(Object.entries({ True: 'true', False: 'false', None: 'null' }));

/** XML writes the number 7 and the string "7" alike, so only the schema tells them apart. */
function parameterJson(text: string, schema: unknown): string {
  const json = PYTHON_WORDS.get(text.trim()) ?? text.trim();
  const [type, types] = [typeOf(tryJson(json)), typesOf(schema)];
  const isText = type === 'undefined' || type === 'string';
  return isText || (types.includes('string') && !types.includes(type))
    ? JSON.stringify(text)
    : json;
}

/** A value's end is a closing tag that another parameter, or nothing, follows. */
const PARAMETER_BREAK = /\n?<\/parameter>\s*(?=<parameter=|$)/;

function xmlArguments(body: string, schema: unknown): string | undefined {
  // Llama 3.1 may put a JSON object between the same tags.
  if (isObject(tryJson(body))) return body;
  const members: string[] = [];
  for (const part of body.split(PARAMETER_BREAK).filter(Boolean)) {
    const [opening, key] = /^<parameter=([^>\n]+)>\n?/.exec(part) ?? [];
    if (!opening || !key) return undefined;
    const own = member(member(schema, 'properties'), key);
    members.push(`${JSON.stringify(key)}:${parameterJson(part.slice(opening.length), own)}`);
  }
  return `{${members.join(',')}}`;
}

function readXmlCalls(text: string, tools: ToolSchemas): ToolCall[] | undefined {
  const calls: ToolCall[] = [];
  for (const part of text.split(/<\/function>\s*(?=<function=|$)/).filter(Boolean)) {
    const [opening, name] = /^<function=([^>\n]+)>/.exec(part) ?? [];
    const given = name && xmlArguments(part.slice(opening!.length).trim(), tools.get(name));
    if (!given) return undefined;
    calls.push({ name, arguments: given });
  }
  return calls;
}

/** Calls in JSON, or in Qwen3-Coder's XML. Undefined if the text is anything more or less. */
export function readCalls(text: string, tools: ToolSchemas): ToolCall[] | undefined {
  const trimmed = text.trim();
  return trimmed.startsWith('<function=') ? readXmlCalls(trimmed, tools) : readJsonCalls(trimmed);
}
