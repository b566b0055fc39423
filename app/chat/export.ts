import { fenced } from '../completion/passages';
import type { Draft, ExportFormat } from '../protocol/chat';
import { labelOf, sourcesOf } from '../protocol/passages';
import { describeNumerics } from '../protocol/gpu';
import { containedMarkdown } from './contained-markdown';
import { messageText } from './prompt';
import type { Threads } from './threads';
import type { StoredTurn } from './turns';

const JSON_VERSION = 1;

/** Markdown has the chosen versions. JSON has all of them, with their token ids and seeds. */
export function exportChat(threads: Threads, id: number, format: ExportFormat): string {
  const { title } = threads.conversations.get(id);
  const details = threads.conversations.details(id);
  if (format === 'json') {
    const turns = threads.withFiles(threads.turns.inConversation(id));
    return `${JSON.stringify({ version: JSON_VERSION, title, ...details, turns }, exportedValue, 2)}\n`;
  }
  const { systemPrompt } = details.settings;
  const sections = [
    `# ${title}`,
    systemPrompt && `## System prompt\n\n${systemPrompt}`,
    ...threads.withFiles(threads.turns.pathTo(details.lastTurn)).flatMap(turnSections),
  ];
  return `${sections.filter(Boolean).map(containedMarkdown).join('\n\n')}\n`;
}

function exportedValue(key: string, value: unknown): unknown {
  // Programs that read version 1 of the file know no reasoning as `off`.
  if (key === 'effort' && value === 'none') return 'off';
  return key === 'createdAt' ? new Date(value as number).toISOString() : value;
}

function turnSections(
  turn: StoredTurn & Draft,
  at: number,
  turns: (StoredTurn & Draft)[],
): string[] {
  const earlier = turns
    .slice(0, at)
    .flatMap(({ passages = [], tooLong }) => (tooLong ? [] : passages));
  const { title, passages } = sourcesOf(turn.answer, turn.passages ?? [], earlier);
  return [
    '## You',
    messageText(turn),
    `## ${turn.settings.model} (${describeNumerics(turn)})`,
    turn.reasoning && `**Reasoning**\n\n${turn.reasoning.trim()}`.replace(/^/gm, '> '),
    turn.answer,
    passages.length > 0 ? `**${title}**\n\n${fenced(passages.map(labelOf).join('\n'))}` : '',
    turn.status === 'done' ? '' : '_This answer is unfinished._',
  ];
}
