import { isObject } from '../base/json';
import type { ReasoningEffort } from '../protocol/text';
import { offeredTools, textParts, type ChatMessage, type RenderOptions } from '../text/messages';
import type { ModelText } from '../text/model-text';
import { InvalidInput } from '../text/validation';
import { begunIds, splitBegun } from './continuation';
import { TEXT_URL, type ChatBody, type OpenAiRequest } from './openai-request';
import { samplingOf } from './sampling-fields';
import { effortOptions } from './settings';
import { isPromised, shapeOf } from './shape';
import { canTakeShape, type ShapedRequest } from './shaped-reply';

/** OpenAI's default for plain completions. */
const DEFAULT_TEXT_TOKENS = 16;
const NO_LIMIT = Number.MAX_SAFE_INTEGER;

/** What a body decides of a completion. The caller adds the model, a signal and the like. */
export type PreparedRequest = Pick<
  ShapedRequest,
  | 'prompt'
  | 'begunTokens'
  | 'format'
  | 'tools'
  | 'stop'
  | 'maxTokens'
  | 'maxReasoningTokens'
  | 'sampling'
  | 'prediction'
  | 'thinking'
  | 'shape'
  | 'singleCall'
> & {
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

/** The prompt for a reply to `messages`, under a request's other fields. */
export function renderHistory(
  text: ModelText,
  body: ChatBody,
  messages: readonly ChatMessage[],
  rendering: RenderOptions,
): Promise<number[]> {
  const { tools, tool_choice: choice, response_format } = body;
  return text.renderChat(messages, {
    ...effortOptions(text, effortOf(body)),
    add_generation_prompt: true,
    tools,
    // No format has words for a named tool. The constraint chooses it.
    tool_choice: isObject(choice) ? 'required' : choice,
    response_format,
    variables: body.chat_template_kwargs ?? undefined,
    ...rendering,
  });
}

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
  const { history, begun } = splitBegun(body);
  const thinking = effortOf(body) !== 'none';
  const prompt = await renderHistory(text, body, history, rendering);
  const beginning = begun && (await begunIds(text, prompt, thinking, begun));
  const prepared: PreparedRequest = {
    ...common,
    prompt: prompt.concat(beginning ?? []),
    begunTokens: beginning?.length,
    format: 'chat',
    tools: offeredTools({ tools: body.tools, tool_choice: body.tool_choice }),
    thinking,
    shape: await shapeOf(text, body),
    singleCall: body.parallel_tool_calls === false,
    maxTokens: limitOf(body.max_completion_tokens ?? body.max_tokens ?? NO_LIMIT),
    maxReasoningTokens: body.thinking_token_budget ?? undefined,
  };
  if (!beginning || (await canTakeShape(text, prepared))) return prepared;
  if (!body.continue_final_message || !isPromised(body)) return { ...prepared, shape: undefined };
  const problem = 'This cannot begin the call, or the JSON on one line, that is asked for';
  throw new InvalidInput(problem, `messages[${history.length}].content`);
}
