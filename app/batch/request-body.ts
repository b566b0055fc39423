import { createHash } from 'node:crypto';
import { CHAT_URL, parseRequest, type OpenAiRequest } from '../completion/openai-request';
import type { RequestSettings } from '../protocol/batch';
import { textParts } from '../text/messages';
import type { InputItem } from './inputs/input';
import type { JobRequest } from './storage/requests';

type Body = Record<string, unknown>;

/** Depends on the id and not the place, so a request gives the same answer in any job. */
function seedFor(jobSeed: number, customId: string): number {
  return createHash('sha256').update(`${jobSeed}:${customId}`).digest().readUInt32BE() >>> 1;
}

/** A template's request is valid as it is built, so only a file's goes through the schema. */
function givenRequest(item: InputItem, { systemPrompt }: RequestSettings): [string, Body] {
  if (!('prompt' in item))
    return [parseRequest(String(item.url), item.body).url, item.body as Body];
  const system = systemPrompt ? [{ role: 'system', content: systemPrompt }] : [];
  return [CHAT_URL, { messages: [...system, { role: 'user', content: item.prompt }] }];
}

/** The request with all that decides its answer written into it. Throws if it cannot run. */
export function completeRequest(
  item: InputItem,
  settings: RequestSettings,
): Pick<JobRequest, 'url' | 'body' | 'maxTokens'> {
  const [url, given] = givenRequest(item, settings);
  const body = { ...given };
  body.seed ??= seedFor(settings.seed, item.customId);
  body.temperature ??= settings.temperature;
  for (const limit of ['max_tokens', 'max_completion_tokens'])
    if (body[limit] === -1) body[limit] = undefined;
  const maxTokens = Number(body.max_completion_tokens ?? (body.max_tokens ??= settings.maxTokens));
  if (url === CHAT_URL) {
    body.reasoning_effort ??= settings.reasoningEffort;
    body.thinking_token_budget ??= settings.maxReasoningTokens;
  }
  const reasoning = url === CHAT_URL && body.reasoning_effort !== 'none';
  // What is expected, for planning: a label is one step after any reasoning.
  const labelTokens = 1 + (reasoning ? Number(body.thinking_token_budget) : 0);
  const expected =
    settings.answer?.kind === 'labels' ? Math.min(maxTokens, labelTokens) : maxTokens;
  return { url, body: JSON.stringify(body), maxTokens: expected };
}

export function readRequest({ url, body }: Pick<JobRequest, 'url' | 'body'>): OpenAiRequest {
  return parseRequest(url, JSON.parse(body));
}

/** A request's prompt as people read it. */
export function promptText(request: JobRequest): string {
  if (request.problem !== null) return '';
  // It was checked when it was stored, and a search reads 50,000 of these.
  const { url, body } = {
    url: request.url,
    body: JSON.parse(request.body) as unknown,
  } as OpenAiRequest;
  if (url !== CHAT_URL) return [body.prompt].flat().join(' ');
  const { messages } = body;
  const label = (role: string): string => (messages.length > 1 ? `${role}: ` : '');
  return messages.map((message) => label(message.role) + textParts(message).join('')).join('\n\n');
}
