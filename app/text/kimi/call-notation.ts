import type { CallNotation } from '../model-text';
import type { Tokenizer } from '../tokenizer';
import type { ChatFormat } from './chat-format';
import type { Markup, TagName } from './reply-parser';

/** The arguments go in a `json` element, since the bare text of an `argument` has no grammar. */
export function kimiCallNotation(
  { control, names }: Markup,
  format: ChatFormat,
  tokenizer: Tokenizer,
): CallNotation {
  const closed = (name: TagName): number[] => [control.close, ...names[name], control.separator];
  const opening = [control.open, ...names.tools, control.separator];
  return {
    start: [...closed('response'), ...opening],
    hasBegun: (ids) => opening.every((id, at) => ids.at(at - opening.length) === id),
    head: (name, index) =>
      tokenizer.encode([
        ...format.openingTag('call', { tool: name, index: index + 1 }),
        ...format.openingTag('json', { type: 'object' }),
      ]),
    margins: ['', ''],
    tail: [...closed('json'), ...closed('call')],
    end: [...closed('tools'), ...closed('message')],
  };
}
