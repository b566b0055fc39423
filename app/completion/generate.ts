import { open } from 'node:fs/promises';
import type { UserFiles } from '../base/user-files';
import type { Generate } from '../engine/generation';
import type { EngineService } from '../engine/service';
import type { Handlers } from '../protocol/contract';
import type { generateCalls, Generated } from '../protocol/text';
import type { SystemService } from '../system/service';
import type { ChatMessage } from '../text/messages';
import type { ModelText } from '../text/model-text';
import type { TextService } from '../text/service';
import { complete, type CompletionRequest } from './complete';
import { effortOptions, samplingFor } from './settings';

type GenerateHandlers = Handlers<typeof generateCalls>;
type Input = Parameters<GenerateHandlers['text.generate']>[0]['input'];

async function promptIds(text: ModelText, input: Input, signal: AbortSignal): Promise<number[]> {
  if ('ids' in input) return input.ids;
  if ('prompt' in input) return text.encodePrompt(input.prompt);
  const messages: ChatMessage[] = [{ role: 'user', content: input.chat }];
  if (input.system !== undefined) messages.unshift({ role: 'system', content: input.system });
  return text.renderChat(messages, { ...effortOptions(text, input.effort), signal });
}

interface Dependencies {
  system: SystemService;
  text: TextService;
  engine: EngineService;
  userFiles: UserFiles;
}

export function generateHandlers({
  system,
  text: texts,
  engine,
  userFiles,
}: Dependencies): GenerateHandlers {
  // Chats and jobs keep the Mac awake themselves; a lone request has nothing else to do that.
  const generate: Generate = (request) => {
    const activity = system.beginActivity(`Generating with ${request.model}`);
    return engine.generate(request).finally(() => activity.end());
  };

  return {
    async 'text.generate'({ input, logitsFile, ...settings }, { signal, report }) {
      const text = await texts.forModel(settings.model);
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
        return { ids, text: answer, reasoning, finish, seed: sampling.seed, stats };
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
