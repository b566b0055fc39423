import { z } from 'zod';
import { readGenerationSettings, readSettings } from '../files';
import { offeredTools } from '../messages';
import type { ModelText } from '../model-text';
import { plainParser } from '../stream-decoder';
import { Tokenizer } from '../tokenizer';
import { InvalidInput, type ContextLimit } from '../validation';
import { findCallNotations } from './call-notations';
import { ChatTemplate } from './chat-template';
import { StandardReplyParser, type Markup } from './reply-parser';
import { readTemplateSources } from './template-sources';
import { toolSchemas } from './written-calls';

/** For models whose makers recommend nothing. */
const DEFAULT_SAMPLING = { temperature: 0.7, topP: 0.9 };

const spelling = z
  .union([z.string(), z.object({ content: z.string() }).transform((token) => token.content)])
  .nullish()
  .transform((content) => content ?? undefined);

const tokenNames = z.object({ bos_token: spelling, eos_token: spelling });

/** Some releases name only the end of a document, although their template ends a turn otherwise. */
const TURN_ENDS = ['<|im_end|>', '<|eot_id|>', '<|eom_id|>', '<|end_of_turn|>'];

async function readSpecialTokens(folder: string): Promise<z.output<typeof tokenNames>> {
  const own = await readSettings(folder, 'tokenizer_config.json', tokenNames);
  const older = await readSettings(folder, 'special_tokens_map.json', tokenNames);
  return {
    bos_token: own.bos_token ?? older.bos_token,
    eos_token: own.eos_token ?? older.eos_token,
  };
}

async function findMarkup(tokenizer: Tokenizer): Promise<Markup> {
  const { control, bytesOf } = tokenizer;
  return {
    think: control.get('<think>'),
    endThink: control.get('</think>'),
    call:
      control.get('<tool_call>') ?? control.get('<|tool_call|>') ?? control.get('<|python_tag|>'),
    endCall: control.get('</tool_call>'),
    reasoningEnd: await tokenizer.encode(['\n</think>\n\n']),
    bytesOf,
  };
}

export async function loadStandardText(folder: string, context?: ContextLimit): Promise<ModelText> {
  const tokenizer = await Tokenizer.load(folder, 'tokenizer.json');
  const specialTokens = await readSpecialTokens(folder);
  const sources = await readTemplateSources(folder);
  const source = sources?.plain;
  const settings = await readGenerationSettings(folder);
  const markup = await findMarkup(tokenizer);
  const ends = [specialTokens.eos_token, ...TURN_ENDS.filter((end) => source?.includes(end))];
  const endIds = ends.flatMap((end) => tokenizer.control.get(end ?? '') ?? []);
  const stopIds = [...new Set([...(settings.eos_token_id ?? []), ...endIds])];
  const templateOf = (jinja: string): ChatTemplate =>
    new ChatTemplate(jinja, specialTokens, tokenizer, markup, context);
  const templates = sources && {
    plain: templateOf(sources.plain),
    tools: templateOf(sources.tools),
  };
  return {
    reasons: markup.think !== undefined && Boolean(source?.includes('<think>')),
    stopIds,
    answerEndIds: stopIds,
    reasoningStart: markup.think === undefined ? [] : [markup.think],
    callNotations: await findCallNotations(tokenizer),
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
      if (!templates)
        throw new InvalidInput('This model has no chat template: it only continues text');
      const template = offeredTools(options) ? templates.tools : templates.plain;
      return template.render(messages, options);
    },
    chatParser: (prompt, tools) => new StandardReplyParser(markup, prompt, toolSchemas(tools)),
    plainParser: () => plainParser(tokenizer.bytesOf),
  };
}
