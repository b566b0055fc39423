import { useState, type ReactElement, type ReactNode } from 'react';
import { TableVirtuoso, type ListRange } from 'react-virtuoso';
import { MAX_PAGE_ROWS, type JobSummary, type ResultRow } from '../../app/protocol/batch';
import { useQuery } from '../shared/useQuery';
import { formatCell, shownRequestState } from './labels';
import { StateBadge } from './parts';
import { useJobRefresh } from './useJobRefresh';

interface ResultTableProps {
  job: JobSummary;
  count: number;
  /** Of the requests to show, if not all. */
  positions?: number[];
  onOpen: (position: number) => void;
}

const ROW_HEIGHT = 36;
/** Rows load by blocks around the view, so most scrolling asks for nothing. */
const BLOCK_ROWS = 20;

const FIELD_WIDTH = 104;

function Header({ job }: { job: JobSummary }): ReactElement {
  const isTyped = job.answerColumns.length > 0;
  return (
    <tr>
      <th style={{ width: isTyped ? 128 : '30%' }}>Input</th>
      <th style={{ width: 84 }}>Status</th>
      {job.answerColumns.map((name) => (
        <th key={name} title={name} style={{ width: FIELD_WIDTH }}>
          {name}
        </th>
      ))}
      {!isTyped && <th className="job-answer">Answer</th>}
    </tr>
  );
}

/** A file's id already holds its cells, and a Batch file's request has none. */
function describeInput({ customId, inputCells }: ResultRow): string {
  const [first] = inputCells;
  if (first && customId.startsWith(first) && !/^(row|prompt)-\d+$/.test(customId)) return customId;
  return inputCells.filter(Boolean).join(' · ') || customId;
}

function AnswerCells({ job, row }: { job: JobSummary; row: ResultRow }): ReactNode {
  if (row.answerCells.length === 0) return <td className="job-answer">{row.answer}</td>;
  if (row.state === 'failed') {
    return (
      <td colSpan={row.answerCells.length} className="job-faint job-answer">
        {row.answer}
      </td>
    );
  }
  return row.answerCells.map((cell, index) => <td key={index}>{formatCell(job, cell)}</td>);
}

function Cells({
  job,
  row,
  onOpen,
}: {
  job: JobSummary;
  row?: ResultRow;
  onOpen: (position: number) => void;
}): ReactElement {
  if (!row) return <td colSpan={2 + (job.answerColumns.length || 1)} />;
  return (
    <>
      <td>
        <button type="button" onClick={() => onOpen(row.position)}>
          {describeInput(row)}
        </button>
      </td>
      <td>
        <StateBadge state={shownRequestState(row)} />
      </td>
      <AnswerCells job={job} row={row} />
    </>
  );
}

export function ResultTable({ job, count, positions, onOpen }: ResultTableProps): ReactElement {
  const [firstBlock, setFirstBlock] = useState(0);
  const [lastBlock, setLastBlock] = useState(0);
  const positionAt = (index: number): number => positions?.[index] ?? index;
  const start = Math.max(0, (firstBlock - 1) * BLOCK_ROWS);
  const end = Math.min(count, (lastBlock + 2) * BLOCK_ROWS, start + MAX_PAGE_ROWS);
  const wanted = Array.from({ length: end - start }, (_, offset) => positionAt(start + offset));
  const { data = [], reload } = useQuery('batch.rows', { job: job.id, positions: wanted });
  useJobRefresh(job.id, 300, reload);
  const rows = new Map(data.map((row) => [row.position, row]));

  function follow({ startIndex, endIndex }: ListRange): void {
    setFirstBlock(Math.floor(startIndex / BLOCK_ROWS));
    setLastBlock(Math.floor(endIndex / BLOCK_ROWS));
  }

  return (
    <TableVirtuoso
      className="job-table"
      role="region"
      aria-label="Results"
      totalCount={count}
      fixedItemHeight={ROW_HEIGHT}
      increaseViewportBy={4 * ROW_HEIGHT}
      rangeChanged={follow}
      fixedHeaderContent={() => <Header job={job} />}
      itemContent={(index) => <Cells job={job} row={rows.get(positionAt(index))} onOpen={onOpen} />}
    />
  );
}
