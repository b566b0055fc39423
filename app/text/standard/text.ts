import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { readGenerationSettings, readSettings, readTokenizerFile } from '../files';
import type { ModelText } from '../model-text';
import { plainParser } from '../stream-decoder';
import { Tokenizer } from '../tokenizer';
import { InvalidInput, type ContextLimit } from '../validation';
import { ChatTemplate } from './chat-template';
import { StandardReplyParser, type Markup } from './reply-parser';

/** For models whose makers recommend nothing. */
const DEFAULT_SAMPLING = { temperature: 0.7, topP: 0.9 };
const TEMPLATE_FILE = 'chat_template.jinja';

const spelling = z
  .union([z.string(), z.object({ content: z.string() }).transform((token) => token.content)])
  .nullish()
  .transform((content) => content ?? undefined);

const namedTemplates = z
  .array(z.object({ name: z.string(), template: z.string() }))
  .transform((templates) => templates.find(({ name }) => name === 'default')?.template);

const tokenizerConfig = z.object({
  bos_token: spelling,
  eos_token: spelling,
  chat_template: z.union([z.string(), namedTemplates]).nullish(),
});

async function findMarkup(tokenizer: Tokenizer): Promise<Markup> {
  const { control, bytesOf } = tokenizer;
  return {
    think: control.get('<think>'),
    endThink: control.get('</think>'),
    call: control.get('<tool_call>') ?? control.get('<|tool_call|>'),
    endCall: control.get('</tool_call>'),
    reasoningEnd: await tokenizer.encode(['\n</think>\n\n']),
    bytesOf,
  };
}

export async function loadStandardText(folder: string, context?: ContextLimit): Promise<ModelText> {
  const tokenizer = await Tokenizer.load(folder, 'tokenizer.json');
  const { chat_template: inline, ...specialTokens } = await readSettings(
    folder,
    'tokenizer_config.json',
    tokenizerConfig,
  );
  const source = existsSync(join(folder, TEMPLATE_FILE))
    ? await readTokenizerFile(folder, TEMPLATE_FILE, String)
    : inline;
  const settings = await readGenerationSettings(folder);
  const markup = await findMarkup(tokenizer);
  const endId = tokenizer.control.get(specialTokens.eos_token ?? '');
  const stopIds = settings.eos_token_id ?? (endId === undefined ? [] : [endId]);
  let template: ChatTemplate | undefined;
  return {
    reasons: markup.think !== undefined && Boolean(source?.includes('<think>')),
    stopIds,
    answerEndIds: stopIds,
    reasoningStart: markup.think === undefined ? [] : [markup.think],
    vocabulary: tokenizer.size,
    sampling: {
      temperature: settings.temperature ?? DEFAULT_SAMPLING.temperature,
      topP: settings.top_p ?? DEFAULT_SAMPLING.topP,
    },
    bytesOf: tokenizer.bytesOf,
    encode: (text) => tokenizer.encode([tokenizer.guard(text)]),
    encodePrompt: (text) =>
      tokenizer.encode([tokenizer.guard(text)], { addSpecialTokens: true, context }),
    async renderChat(messages, options = {}) {
      if (!source)
        throw new InvalidInput('This model has no chat template: it only continues text');
      template ??= new ChatTemplate(source, specialTokens, tokenizer, markup, context);
      return template.render(messages, options);
    },
    chatParser: (prompt) => new StandardReplyParser(markup, prompt),
    plainParser: () => plainParser(tokenizer.bytesOf),
  };
}
