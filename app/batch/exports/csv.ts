import { stringify } from 'csv-stringify/sync';
import { fieldKey } from '../inputs/template';
import { outcomeOf } from '../result';
import type { StoredRequest } from '../storage/requests';

const RESULT_COLUMNS = [
  'custom_id',
  'answer',
  'reasoning',
  'error',
  'finish_reason',
  'prompt_tokens',
  'completion_tokens',
  'device',
  'trunk',
];

/** Excel breaks the row at a cell of more than 32,767. */
const CELL_CHARACTERS = 32_000;
const FORMULA_START = /^[\s\p{Cc}]*[=+\-@＝＋－＠]/u;
const PLAIN_NUMBER = /^-\d+([.,]\d+)?$/;

/** The byte-order mark is what makes Excel read the file as UTF-8. */
export function csvHeader(columns: string[], skipped: string[]): string {
  const taken = new Set(columns.map(fieldKey));
  const unused = (name: string): string => (taken.has(name) ? unused(`result_${name}`) : name);
  const added = [...RESULT_COLUMNS, ...(skipped.length > 0 ? ['skipped_in_job'] : [])];
  return `\uFEFF${line([...columns, ...added.map(unused)])}`;
}

export function csvRow(request: StoredRequest, skipped: string[], isFirst: boolean): string {
  const outcome = outcomeOf(request);
  return line([
    ...request.cells,
    request.customId,
    outcome.answer,
    outcome.reasoning,
    outcome.error,
    outcome.finishReason ?? '',
    outcome.promptTokens,
    outcome.promptTokens === null ? null : outcome.outputTokens,
    request.device,
    request.trunk,
    ...(skipped.length > 0 ? [isFirst ? inOneCell(skipped) : ''] : []),
  ]);
}

function inOneCell(lines: string[]): string {
  const text = lines.join('\n');
  if (text.length <= CELL_CHARACTERS) return text;
  return `${text.slice(0, CELL_CHARACTERS)}…\nThe Markdown report has the whole list.`;
}

/** The library's own guard misses a formula after white space, and spoils negative numbers. */
function line(cells: (string | number | null)[]): string {
  const inert = (cell: string): string =>
    FORMULA_START.test(cell) && !PLAIN_NUMBER.test(cell) ? `'${cell}` : cell;
  return stringify([cells], { quoted_string: true, cast: { string: inert } });
}
