import { readGenerationSettings } from '../files';
import type { CallNotation, ModelText } from '../model-text';
import { plainParser } from '../stream-decoder';
import { Tokenizer, type Segment } from '../tokenizer';
import type { ContextLimit } from '../validation';
import { ChatFormat } from './chat-format';
import { findMarkers } from './markers';
import { DeepSeekReplyParser } from './reply-parser';

type Encode = (segments: Segment[], context?: ContextLimit) => Promise<number[]>;

/** Texts are joined before they are guarded, so not even two together can spell a marker. */
function encoderOf(tokenizer: Tokenizer): Encode {
  return (segments, context) => {
    const joined: Segment[] = [];
    for (const segment of segments) {
      const last = joined.at(-1);
      if (typeof segment === 'string' && typeof last === 'string')
        joined[joined.length - 1] += segment;
      else joined.push(segment);
    }
    const guarded = joined.map((part) => (typeof part === 'string' ? tokenizer.guard(part) : part));
    return tokenizer.encode(guarded, { context });
  };
}

/** The arguments are one JSON object, since the bare text of a parameter has no grammar. */
async function callNotationOf(format: ChatFormat, encode: Encode): Promise<CallNotation> {
  const opening = await encode([...format.openingTag('tool_calls'), '\n']);
  // Its bracket may share a token with the text before it.
  const sign = opening.slice(1);
  return {
    start: await encode(format.callsOpening()),
    hasBegun: (ids) => sign.every((id, at) => ids.at(at - sign.length) === id),
    head: (name) => encode([...format.openingTag('invoke', { name }), '\n']),
    margins: ['', '\n'],
    tail: await encode([...format.closingTag('invoke'), '\n']),
    end: await encode(format.closingTag('tool_calls')),
  };
}

export async function loadDeepSeekText(folder: string, context?: ContextLimit): Promise<ModelText> {
  const tokenizer = await Tokenizer.load(folder, 'tokenizer.json');
  const settings = await readGenerationSettings(folder);
  const markers = findMarkers(tokenizer, folder);
  const encode = encoderOf(tokenizer);
  const parserFor = (thinking: boolean): DeepSeekReplyParser =>
    new DeepSeekReplyParser(markers, tokenizer.bytesOf, thinking);
  const format = new ChatFormat(markers, (reply, thinking) => {
    const parser = parserFor(thinking);
    for (const id of reply) parser.push(id);
    return parser.inCalls;
  });
  return {
    reasons: true,
    // Its `high` asks for all the thought that it can give.
    mediumIsLow: true,
    stopIds: [...new Set([markers.end, ...(settings.eos_token_id ?? [])])],
    answerEndIds: [markers.end],
    reasoningStart: [markers.think],
    callNotations: [await callNotationOf(format, encode)],
    vocabulary: tokenizer.size,
    sampling: { temperature: settings.temperature ?? 1, topP: settings.top_p ?? 1 },
    bytesOf: tokenizer.bytesOf,
    encode: (text) => encode([text]),
    encodePrompt: (text) => encode([markers.begin, text], context),
    renderChat: async (messages, options = {}) => encode(format.render(messages, options), context),
    chatParser: (prompt) => parserFor(prompt.at(-1) === markers.think),
    plainParser: () => plainParser(tokenizer.bytesOf),
  };
}
