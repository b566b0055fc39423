import { isDeepStrictEqual } from 'node:util';
import { readGenerationSettings } from '../files';
import type { ModelText } from '../model-text';
import { plainParser } from '../stream-decoder';
import { Tokenizer } from '../tokenizer';
import type { ContextLimit } from '../validation';
import { kimiCallNotation } from './call-notation';
import { ChatFormat } from './chat-format';
import { readControlIds, type ControlIds } from './control-ids';
import { KimiReplyParser, TAG_NAMES, type Markup } from './reply-parser';

async function encodeMarkup(tokenizer: Tokenizer, control: ControlIds): Promise<Markup> {
  const names = {} as Markup['names'];
  for (const name of TAG_NAMES) names[name] = await tokenizer.encode([name]);
  return { control, names, bytesOf: tokenizer.bytesOf };
}

export async function loadKimiText(
  folder: string,
  context?: ContextLimit,
  { hasMediumEffort = false } = {},
): Promise<ModelText> {
  const control = await readControlIds(folder);
  const tokenizer = await Tokenizer.load(folder, 'tiktoken.model');
  const settings = await readGenerationSettings(folder);
  const markup = await encodeMarkup(tokenizer, control);
  const thinkTag = [control.open, ...markup.names.think, control.separator];
  const format = new ChatFormat(control, hasMediumEffort, (reply, thinking) => {
    const parser = new KimiReplyParser(markup, thinking);
    for (const id of reply) parser.push(id);
    return parser.closeMessage();
  });
  return {
    reasons: true,
    hasMediumEffort,
    stopIds: [...new Set([control.endOfMessage, ...(settings.eos_token_id ?? [])])],
    answerEndIds: [control.close],
    reasoningStart: thinkTag,
    callNotations: [kimiCallNotation(markup, format, tokenizer)],
    vocabulary: tokenizer.size,
    sampling: { temperature: 1, topP: 0.95 },
    bytesOf: tokenizer.bytesOf,
    encode: (text) => tokenizer.encode([text]),
    encodePrompt: (text) => tokenizer.encode([text], { context }),
    renderChat: async (messages, options = {}) =>
      tokenizer.encode(format.render(messages, options), { context }),
    chatParser: (prompt) =>
      new KimiReplyParser(markup, isDeepStrictEqual(prompt.slice(-thinkTag.length), thinkTag)),
    plainParser: () => plainParser(tokenizer.bytesOf),
  };
}
