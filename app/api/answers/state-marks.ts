import { commonLength } from '../../base/numbers';
import { splitBegun } from '../../completion/continuation';
import { CHAT_URL, type ChatBody } from '../../completion/openai-request';
import { renderHistory } from '../../completion/prepare';
import { textParts, type ChatMessage } from '../../text/messages';
import type { ModelText } from '../../text/model-text';
import type { LiveRequest } from './request';

/** Each saved state ends a pass and takes room, so one that may not serve must spare this much. */
const MIN_SPARED_TOKENS = 64;

const NO_QUESTION: ChatMessage = { role: 'user', content: '' };

function withoutLastPart(message: ChatMessage): ChatMessage {
  const parts = textParts(message).slice(0, -1);
  return { ...message, content: parts.map((text) => ({ type: 'text', text })) };
}

/** Conversations that begin as this one does, each going further with it than the last. */
function siblings(
  messages: readonly ChatMessage[],
  hasTools: boolean,
): Partial<Record<'otherProject' | 'sameSystem' | 'sameContext', ChatMessage[]>> {
  const firstReply = messages.findIndex(({ role }) => role === 'assistant');
  const opening = firstReply < 0 ? messages : messages.slice(0, firstReply);
  const firstUser = opening.findIndex(({ role }) => role === 'user');
  if (firstUser < 0) return {};
  const lastUser = opening.findLastIndex(({ role }) => role === 'user');
  const system = opening.slice(0, firstUser);
  const [lastSystem, question] = [system.at(-1), opening[lastUser]!];
  return {
    // Agents end the system prompt with the folder and the date,
    ...(lastSystem &&
      textParts(lastSystem).length > 1 && {
        otherProject: [...system.with(-1, withoutLastPart(lastSystem)), NO_QUESTION],
      }),
    ...((hasTools || lastSystem) && { sameSystem: [...system, NO_QUESTION] }),
    // and put the project's notes before the user's own words.
    ...((lastUser > firstUser || textParts(question).length > 1) && {
      sameContext: [...opening.slice(0, lastUser), withoutLastPart(question)],
    }),
  };
}

/**
 * The prompt lengths at which to save states: where likely later requests depart from this one, and
 * one token short of the whole, for a retry. The engine also saves the reply's end. Every turn names
 * the opening's lengths again, which keeps its states from being pushed out.
 */
export async function stateMarks(
  text: ModelText,
  { url, body }: LiveRequest,
  prompt: readonly number[],
  signal: AbortSignal,
): Promise<number[]> {
  const marks = [prompt.length - 1];
  if (url === CHAT_URL) {
    const shared = async (
      messages?: ChatMessage[],
      changes?: Partial<ChatBody>,
    ): Promise<number> => {
      if (!messages) return 0;
      const other = await renderHistory(text, { ...body, ...changes }, messages, { signal });
      return Math.min(commonLength(prompt, other), prompt.length - 1);
    };
    const { history } = splitBegun(body);
    const { otherProject, sameSystem, sameContext } = siblings(
      history,
      Boolean(body.tools?.length),
    );
    const [before, system, after] = [
      await shared(otherProject),
      await shared(sameSystem),
      await shared(sameContext),
    ];
    marks.push(system);
    if (Math.min(before, system - before) >= MIN_SPARED_TOKENS) marks.push(before);
    if (after - system >= MIN_SPARED_TOKENS) marks.push(after);
    // These add instructions after the history, which are gone from the next turn's prompt.
    if ((body.tool_choice ?? 'auto') !== 'auto' || body.response_format) {
      marks.push(await shared(history, { tool_choice: null, response_format: null }));
    }
  }
  return marks.filter((length) => length > 0);
}
