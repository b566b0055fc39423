import { completeChoices, type Choices } from '../../completion/choices';
import type { Completion } from '../../completion/complete';
import { CHAT_URL } from '../../completion/openai-request';
import { responseCall } from '../../completion/openai-response';
import { prepareRequest, type PreparedRequest } from '../../completion/prepare';
import type { ReplyPart } from '../../completion/reply-reader';
import { completeShaped } from '../../completion/shaped-reply';
import type { EngineService } from '../../engine/service';
import { checkBiases, checkTokens, contextProblem } from '../../engine/request-checks';
import type { ModelsService } from '../../models/service';
import type { GenerationStatus } from '../../protocol/engine';
import type { ModelInfo } from '../../protocol/models';
import type { ChatMessage } from '../../text/messages';
import type { ModelText } from '../../text/model-text';
import type { TextService } from '../../text/service';
import { PromptTooLong } from '../../text/validation';
import { ApiError } from '../errors';
import { findModel } from '../models';
import type { PastReplies } from './past-replies';
import type { LiveRequest } from './request';
import { stateMarks } from './state-marks';

export const API_STATE_HOLDER = 'api';

export interface Dependencies {
  models: ModelsService;
  text: TextService;
  engine: EngineService;
  replies: PastReplies;
}

/** A request that has been tokenized and has passed every check. */
export interface Question {
  request: LiveRequest;
  model: ModelInfo;
  text: ModelText;
  prepared: PreparedRequest;
  saveStatesAt: number[];
}

/** Takes each addition to a reply. `index` says to which of the request's choices. */
export type Listener = (addition: ReplyPart, index: number) => void;

interface Watcher {
  signal: AbortSignal;
  onUpdate: Listener;
  onStatus: (status: GenerationStatus) => void;
}

function checkAvailable({ name, available, drives }: ModelInfo): void {
  if (available) return;
  const missing = drives.filter(({ present }) => !present).map(({ folder }) => folder);
  throw new ApiError(503, 'model_unavailable', `${name} needs the drive ${missing.join(', ')}.`);
}

function tooLong({ url }: LiveRequest, message: string): ApiError {
  return new ApiError(
    400,
    'context_length_exceeded',
    message,
    url === CHAT_URL ? 'messages' : 'prompt',
  );
}

/** Counts a prompt even if the context cannot quite hold it. */
export async function tokenizeQuestion(
  dependencies: Dependencies,
  given: LiveRequest,
  signal: AbortSignal,
): Promise<Omit<Question, 'saveStatesAt'>> {
  const model = findModel(dependencies.models, given.model);
  checkAvailable(model);
  const text = await dependencies.text.forModel(model.name);
  let request = given;
  if (given.url === CHAT_URL) {
    const messages = dependencies.replies.restore(model.revision, given.body.messages);
    request = { ...given, body: { ...given.body, messages } };
  }
  const prepared = await prepareRequest(text, request, { signal }).catch((error: unknown) => {
    throw error instanceof PromptTooLong ? tooLong(request, error.message) : error;
  });
  return { request, model, text, prepared };
}

/** Makes every check before the response starts, while a failure can still set its HTTP status. */
export async function prepareQuestion(
  dependencies: Dependencies,
  given: LiveRequest,
  signal: AbortSignal,
): Promise<Question> {
  const { request, model, text, prepared } = await tokenizeQuestion(dependencies, given, signal);
  checkTokens(prepared.prompt, model.vocabulary);
  checkBiases(prepared.sampling, model.vocabulary);
  const problem = contextProblem(prepared.prompt, model, { answerTokens: 1 });
  if (problem) throw tooLong(request, problem);
  const saveStatesAt = await stateMarks(text, request, prepared.prompt, signal);
  return { request, model, text, prepared, saveStatesAt };
}

function remember(replies: PastReplies, question: Question, reply: Completion): void {
  const { request, model, prepared } = question;
  if (request.url !== CHAT_URL || prepared.begunTokens !== undefined) return;
  const { messages, tools } = request.body;
  // The model must not later read a stop string, or half a call, that the client never saw.
  if (reply.stopString || reply.droppedCalls || (reply.finish === 'length' && tools?.length))
    return;
  const message: ChatMessage = {
    role: 'assistant',
    content: reply.answer,
    reasoning_content: reply.reasoning,
    tool_calls: reply.toolCalls.map(responseCall),
    sampled: { ids: reply.ids, thinking: prepared.thinking },
  };
  replies.remember(model.revision, [...messages, message]);
}

export async function answerQuestion(
  { engine, replies }: Dependencies,
  question: Question,
  { signal, onUpdate, onStatus }: Watcher,
): Promise<Choices> {
  const { request, text, prepared, saveStatesAt } = question;
  const { model, topChances } = request;
  const states = { saveStatesAt, stateHolder: API_STATE_HOLDER };
  const settings = { ...prepared, ...states, model, topChances, signal };
  const choices = await completeChoices(settings, (own, index) =>
    completeShaped(engine.generate, text, {
      ...settings,
      ...own,
      onStatus: index === 0 ? onStatus : undefined,
      onUpdate: (addition) => onUpdate(addition, index),
    }),
  );
  if (choices.some(({ finish }) => finish === 'aborted')) {
    throw new ApiError(503, 'interrupted', 'The answer was stopped.');
  }
  for (const reply of choices) remember(replies, question, reply);
  return choices;
}
