import type { ScoredToken } from '../../completion/token-scores';
import type { TokenChance } from '../../engine/generation';
import type { TokenBytes } from '../../text/stream-decoder';
import type { Question } from './answer';

function spell(bytesOf: TokenBytes, id: number): string {
  return Buffer.from(bytesOf(id)).toString();
}

function chatLogprobs(bytesOf: TokenBytes, tokens: ScoredToken[]): object {
  const entry = ({ id, logProbability }: TokenChance): object => ({
    token: spell(bytesOf, id),
    logprob: logProbability,
    bytes: [...bytesOf(id)],
  });
  const entries = (section: ScoredToken['section']): object[] =>
    tokens
      .filter((token) => token.section === section)
      .map((token) => ({ ...entry(token), top_logprobs: token.top.map(entry) }));
  return { content: entries('answer'), reasoning_content: entries('reasoning'), refusal: null };
}

function textLogprobs(bytesOf: TokenBytes, tokens: ScoredToken[]): object {
  // Tokens that are part of a character all read as U+FFFD, so they share a key. The list is
  // reversed so that the likeliest is written last.
  const byText = (chances: TokenChance[]): Record<string, number> =>
    Object.fromEntries(
      chances.toReversed().map(({ id, logProbability }) => [spell(bytesOf, id), logProbability]),
    );
  return {
    tokens: tokens.map(({ id }) => spell(bytesOf, id)),
    token_logprobs: tokens.map(({ logProbability }) => logProbability),
    top_logprobs: tokens.map((token) => byText([...token.top, token])),
    text_offset: tokens.map(({ offset }) => offset),
  };
}

/** A choice's `logprobs`, whose shape differs between the two routes. */
export function logprobsOf(question: Question, tokens: ScoredToken[] = []): object | null {
  const { request, prepared, text } = question;
  if (request.topChances === undefined) return null;
  return (prepared.format === 'chat' ? chatLogprobs : textLogprobs)(text.bytesOf, tokens);
}
