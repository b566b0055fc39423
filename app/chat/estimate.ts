import type { EngineService } from '../engine/service';
import type { ModelsService } from '../models/service';
import type { ChatEstimate } from '../protocol/chat';
import type { TextService } from '../text/service';
import { ifTooLong, renderPrompt, type PromptSource } from './prompt';

export interface Dependencies {
  models: ModelsService;
  text: TextService;
  engine: EngineService;
}

export async function estimate(
  { models, text, engine }: Dependencies,
  source: PromptSource,
  signal: AbortSignal,
): Promise<ChatEstimate> {
  const { model, device } = source.settings;
  const { contextLength } = models.get(model);
  const prompt = await renderPrompt(await text.forModel(model), source, signal).catch(ifTooLong);
  if (prompt instanceof Error) {
    const counts = { promptTokens: contextLength + 1, newTokens: contextLength + 1 };
    return { ...counts, contextTokens: contextLength, secondsToFirstToken: 0, uncounted: true };
  }
  const { reusedTokens, secondsToFirstToken } = await engine.estimatePrompt(model, prompt, {
    device,
  });
  return {
    promptTokens: prompt.length,
    newTokens: prompt.length - reusedTokens,
    contextTokens: contextLength,
    secondsToFirstToken,
  };
}
