import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { TOKENIZER_FILES } from '../checkpoint/checkpoint';
import { chatFormatOf } from '../checkpoint/families';
import type { ChatFormatName } from '../checkpoint/family';
import type { ModelInfo } from '../protocol/models';
import { SPELLINGS } from './deepseek/markers';
import { loadDeepSeekText } from './deepseek/text';
import { readSettings, readTokenizerFile } from './files';
import { loadKimiText } from './kimi/text';
import type { ModelText } from './model-text';
import { loadStandardText } from './standard/text';
import { NO_BYTES, plainParser } from './stream-decoder';
import { InvalidInput, type ContextLimit } from './validation';

interface Loader {
  /** The tokenizer's file. */
  file: string;
  /** Known without the wait for a tokenizer. */
  alwaysReasons: boolean;
  load(folder: string, context?: ContextLimit): Promise<ModelText>;
}

const LOADERS: Record<ChatFormatName, Loader> = {
  xtml: { file: 'tiktoken.model', alwaysReasons: true, load: loadKimiText },
  'xtml-3.1': {
    file: 'tiktoken.model',
    alwaysReasons: true,
    load: (folder, context) => loadKimiText(folder, context, { hasMediumEffort: true }),
  },
  template: { file: 'tokenizer.json', alwaysReasons: false, load: loadStandardText },
  dsml: { file: 'tokenizer.json', alwaysReasons: true, load: loadDeepSeekText },
};
const NO_TOKENIZER = `has no tokenizer: expected ${TOKENIZER_FILES}`;

function ownLoader(modelType: string): Loader | undefined {
  const format = chatFormatOf(modelType);
  return format && LOADERS[format];
}

/** The family's own format, unless the folder has only the tokenizer of another. */
function findLoader(folder: string, modelType: string): Loader | undefined {
  return [ownLoader(modelType) ?? [], Object.values(LOADERS)]
    .flat()
    .find(({ file }) => existsSync(join(folder, file)));
}

export function alwaysReasons(modelType: string): boolean {
  return ownLoader(modelType)?.alwaysReasons ?? false;
}

const typeField = z.object({ model_type: z.string().catch('') });

/** From a checkpoint, or from a folder that has only a tokenizer's files. */
export async function loadModelText(folder: string): Promise<ModelText> {
  const config = await readSettings(folder, 'config.json', typeField);
  const loader = findLoader(folder, config.model_type);
  if (!loader) throw new Error(`${folder} ${NO_TOKENIZER}`);
  const isDeepSeek =
    config.model_type === '' &&
    loader === LOADERS.template &&
    (await readTokenizerFile(folder, loader.file, (json) => json.includes(`"${SPELLINGS.dsml}"`)));
  return (isDeepSeek ? LOADERS.dsml : loader).load(folder);
}

/** A model that was installed from its weights alone can still continue token ids. */
export async function loadInstalledText(
  folder: string,
  { name, modelType, contextLength, stopIds, hasTokenizer }: ModelInfo,
): Promise<ModelText> {
  if (hasTokenizer) return findLoader(folder, modelType)!.load(folder, { name, contextLength });
  const refuse = (): Promise<never> =>
    Promise.reject(new InvalidInput(`The model ${name} ${NO_TOKENIZER}`));
  return {
    reasons: false,
    stopIds,
    answerEndIds: stopIds,
    reasoningStart: [],
    vocabulary: 0,
    sampling: { temperature: 1, topP: 1 },
    bytesOf: () => NO_BYTES,
    encode: refuse,
    encodePrompt: refuse,
    renderChat: refuse,
    chatParser: () => plainParser(() => NO_BYTES),
    plainParser: () => plainParser(() => NO_BYTES),
  };
}
