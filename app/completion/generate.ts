import { open } from 'node:fs/promises';
import type { UserFiles } from '../base/user-files';
import type { CollectionsService } from '../collections/service';
import type { Generate } from '../engine/generation';
import type { EngineService } from '../engine/service';
import type { ModelsService } from '../models/service';
import type { GivenPassage } from '../protocol/passages';
import type { CallContext, Handlers } from '../protocol/contract';
import type { generateCalls, Generated, GenerateProgress } from '../protocol/text';
import type { SystemService } from '../system/service';
import type { ChatMessage } from '../text/messages';
import type { ModelText } from '../text/model-text';
import type { TextService } from '../text/service';
import { complete, type CompletionRequest } from './complete';
import { passagesFor, withPassages } from './from-collection';
import type { PromptCost } from './passages';
import { effortOptions, samplingFor } from './settings';

type GenerateHandlers = Handlers<typeof generateCalls>;
type Request = Parameters<GenerateHandlers['text.generate']>[0];
type Input = Request['input'];

async function promptIds(text: ModelText, input: Input, signal: AbortSignal): Promise<number[]> {
  if ('ids' in input) return input.ids;
  if ('prompt' in input) return text.encodePrompt(input.prompt);
  const messages: ChatMessage[] = [{ role: 'user', content: input.chat }];
  if (input.system !== undefined) messages.unshift({ role: 'system', content: input.system });
  return text.renderChat(messages, { ...effortOptions(text, input.effort), signal });
}

interface Dependencies {
  system: SystemService;
  models: ModelsService;
  text: TextService;
  collections: CollectionsService;
  engine: EngineService;
  userFiles: UserFiles;
}

export function generateHandlers({
  system,
  models,
  text: texts,
  collections,
  engine,
  userFiles,
}: Dependencies): GenerateHandlers {
  // Chats and jobs keep the Mac awake themselves; a lone request has nothing else to do that.
  const generate: Generate = (request) => {
    const activity = system.beginActivity(`Generating with ${request.model}`);
    return engine.generate(request).finally(() => activity.end());
  };

  async function lookUp(
    { model, input, limits }: Request,
    text: ModelText,
    { signal, report }: CallContext<GenerateProgress>,
  ): Promise<{ input: Input; passages?: GivenPassage[] }> {
    if (!('chat' in input) || input.collection === undefined) return { input };
    const costOf = async (chat: string): Promise<PromptCost> => {
      const prompt = await promptIds(text, { ...input, chat }, signal);
      const { secondsToFirstToken } = await engine.estimatePrompt(model, prompt, limits);
      return { promptTokens: prompt.length, secondsToFirstToken };
    };
    const passages = await passagesFor(
      collections.get(input.collection),
      input.chat,
      { contextLength: models.get(model).contextLength, costOf },
      (note) => report({ note }),
    );
    return { input: { ...input, chat: withPassages(input.chat, passages) }, passages };
  }

  return {
    async 'text.generate'(request, { signal, report }) {
      const { logitsFile, ...settings } = request;
      const text = await texts.forModel(settings.model);
      const { input, passages } = await lookUp(request, text, { signal, report });
      const prompt = await promptIds(text, input, signal);
      const sampling = samplingFor(text, settings.sampling);
      async function reply(
        onPromptLogits?: CompletionRequest['onPromptLogits'],
      ): Promise<Generated> {
        const { ids, answer, reasoning, finish, stats } = await complete(generate, text, {
          ...settings,
          prompt,
          format: 'chat' in input ? 'chat' : 'plain',
          sampling,
          signal,
          onStatus: (status) => report({ status }),
          onUpdate: (added) => report({ reasoning: added.reasoning, text: added.answer }),
          onPromptLogits,
        });
        return { ids, text: answer, reasoning, finish, seed: sampling.seed, stats, passages };
      }
      if (logitsFile === undefined) return reply();
      return userFiles.replace(logitsFile, async () => {
        const file = await open(logitsFile, 'w');
        return reply((rows) =>
          file.appendFile(new Uint8Array(rows.buffer, rows.byteOffset, rows.byteLength)),
        ).finally(() => file.close());
      });
    },
  };
}
