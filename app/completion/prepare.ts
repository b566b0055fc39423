import type { ReasoningEffort } from '../protocol/text';
import { offeredTools, textParts, type RenderOptions } from '../text/messages';
import type { ModelText } from '../text/model-text';
import type { CompletionRequest } from './complete';
import { begunIds, splitBegun } from './continuation';
import { TEXT_URL, type ChatBody, type OpenAiRequest } from './openai-request';
import { samplingOf } from './sampling-fields';
import { effortOptions } from './settings';

/** OpenAI's default for plain completions. */
const DEFAULT_TEXT_TOKENS = 16;
const NO_LIMIT = Number.MAX_SAFE_INTEGER;

/** What a body decides of a completion. The caller adds the model, a signal and the like. */
export type PreparedRequest = Pick<
  CompletionRequest,
  | 'prompt'
  | 'begunTokens'
  | 'format'
  | 'tools'
  | 'stop'
  | 'maxTokens'
  | 'maxReasoningTokens'
  | 'sampling'
  | 'prediction'
> & {
  /** Whether reasoning was asked for. */
  thinking: boolean;
  choices: number;
};

/** The template's own switches win, since a job writes its effort into every request. */
export function effortOf({
  chat_template_kwargs: given,
  reasoning_effort,
}: ChatBody): ReasoningEffort {
  const effort = given?.thinking_effort ?? given?.reasoning_effort ?? reasoning_effort ?? 'low';
  const thinking = given?.enable_thinking ?? given?.thinking ?? effort !== 'none';
  if (!thinking) return 'none';
  return effort === 'none' ? 'low' : effort;
}

const limitOf = (given: number): number => (given < 0 ? NO_LIMIT : given);

/** Tokenizes a request. */
export async function prepareRequest(
  text: ModelText,
  { url, body }: OpenAiRequest,
  rendering: RenderOptions = {},
): Promise<PreparedRequest> {
  const predicted = textParts(body.prediction ?? {}).join('');
  const common = {
    stop: [body.stop ?? []].flat().filter(Boolean),
    sampling: samplingOf(text, body),
    choices: body.n ?? 1,
    prediction: predicted ? await text.encode(predicted) : undefined,
  };
  if (url === TEXT_URL) {
    const prompt =
      typeof body.prompt === 'string' ? await text.encodePrompt(body.prompt) : body.prompt;
    const maxTokens = limitOf(body.max_tokens ?? DEFAULT_TEXT_TOKENS);
    return { ...common, prompt, format: 'plain', thinking: false, maxTokens };
  }
  const { tools, tool_choice, response_format } = body;
  const { history, begun } = splitBegun(body);
  const effort = effortOptions(text, effortOf(body));
  const thinking = effort.thinking === true;
  const prompt = await text.renderChat(history, {
    ...effort,
    tools,
    tool_choice,
    response_format,
    variables: body.chat_template_kwargs ?? undefined,
    ...rendering,
  });
  const beginning = begun && (await begunIds(text, prompt, thinking, begun));
  return {
    ...common,
    prompt: prompt.concat(beginning ?? []),
    begunTokens: beginning?.length,
    format: 'chat',
    tools: offeredTools({ tools, tool_choice }),
    thinking,
    maxTokens: limitOf(body.max_completion_tokens ?? body.max_tokens ?? NO_LIMIT),
    maxReasoningTokens: body.thinking_token_budget ?? undefined,
  };
}
