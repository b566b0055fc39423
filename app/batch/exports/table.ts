import type { Cell } from '../../protocol/answer-form';
import { answerCells, answerColumns } from '../answer-columns';
import { fieldKey } from '../inputs/template';
import { outcomeOf } from '../result';
import type { StoredJob } from '../storage/jobs';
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
export const CELL_CHARACTERS = 32_000;

export interface TableColumn {
  name: string;
  /** An input's cells are all text, whatever they spell. */
  holds?: 'input' | 'dates';
}

/** A job as a table: the input's columns, those of a typed answer, then the result's. */
export interface Table {
  columns: TableColumn[];
  row: (request: StoredRequest, isFirst: boolean) => Cell[];
}

export function tableOf({ columns: inputs, answer }: StoredJob, skipped: string[]): Table {
  const typed = answerColumns(answer);
  const columns: TableColumn[] = inputs.map((name) => ({ name, holds: 'input' }));
  const taken = new Set(inputs.map(fieldKey));
  const unused = (name: string): string =>
    taken.has(fieldKey(name)) ? unused(`result_${name}`) : name;
  const add = (name: string, holds?: 'dates'): void => {
    columns.push({ name: unused(name), holds });
    taken.add(fieldKey(columns.at(-1)!.name));
  };
  for (const { name, isDate } of typed) add(name, isDate ? 'dates' : undefined);
  for (const name of RESULT_COLUMNS) add(name);
  if (skipped.length > 0) add('skipped_in_job');
  return {
    columns,
    row: (request, isFirst) => [
      ...request.cells,
      ...answerCells(answer, typed, request),
      ...resultCells(request),
      ...(skipped.length > 0 ? [isFirst ? inOneCell(skipped) : ''] : []),
    ],
  };
}

function resultCells(request: StoredRequest): Cell[] {
  const outcome = outcomeOf(request);
  return [
    request.customId,
    outcome.answer,
    outcome.reasoning,
    outcome.error,
    outcome.finishReason ?? '',
    outcome.promptTokens,
    outcome.promptTokens === null ? null : outcome.outputTokens,
    request.device,
    request.trunk,
  ];
}

function inOneCell(lines: string[]): string {
  const text = lines.join('\n');
  if (text.length <= CELL_CHARACTERS) return text;
  return `${text.slice(0, CELL_CHARACTERS)}…\nThe Markdown report has the whole list.`;
}
