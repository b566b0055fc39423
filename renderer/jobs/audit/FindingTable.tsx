import { Badge, type BadgeProps } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { TableVirtuoso } from 'react-virtuoso';
import { placeOf, type Finding, type Severity } from '../../../app/protocol/audit';

interface FindingTableProps {
  findings: Finding[];
  chosen: Finding;
  /** With an earlier audit, so that it means something to be new. */
  compared: boolean;
  onChoose: (id: string) => void;
}

const COLORS: Record<Severity, BadgeProps['color']> = {
  critical: 'red',
  high: 'orange',
  medium: 'amber',
  low: 'gray',
};

export function FindingTable({
  findings,
  chosen,
  compared,
  onChoose,
}: FindingTableProps): ReactElement {
  return (
    <TableVirtuoso
      className="job-table audit-table"
      role="region"
      aria-label="Findings"
      data={findings}
      fixedHeaderContent={() => (
        <tr>
          <th style={{ width: 68 }}>Severity</th>
          <th>Finding</th>
        </tr>
      )}
      itemContent={(_, finding) => (
        <>
          <td>
            <Badge color={COLORS[finding.severity]} highContrast>
              {finding.severity}
            </Badge>
          </td>
          <td>
            <button
              type="button"
              aria-current={finding === chosen}
              onClick={() => onChoose(finding.id)}
            >
              {finding.problem}
            </button>
            <div className="job-faint">
              {compared && `${finding.change} · `}
              {placeOf(finding)}
            </div>
          </td>
        </>
      )}
    />
  );
}
