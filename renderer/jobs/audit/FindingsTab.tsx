import { Flex, SegmentedControl, Text } from '@radix-ui/themes';
import { useState, type ReactElement } from 'react';
import { describeFindings, describeScope, isOpen, type Finding } from '../../../app/protocol/audit';
import { describeCounts, type JobSummary } from '../../../app/protocol/batch';
import { client } from '../../shared/client';
import { formatCount } from '../../shared/format';
import { attempt } from '../../shared/toasts';
import { useQuery } from '../../shared/useQuery';
import { shownJobState } from '../labels';
import { StateBadge } from '../parts';
import { useJobRefresh } from '../useJobRefresh';
import { FindingDetail } from './FindingDetail';
import { FindingTable } from './FindingTable';

const FILTERS = {
  Open: isOpen,
  Dismissed: ({ dismissed, change }: Finding) => dismissed && change !== 'gone',
  Gone: ({ change }: Finding) => change === 'gone',
};
type Filter = keyof typeof FILTERS;

export function FindingsTab({ job }: { job: JobSummary }): ReactElement {
  const { data: report, error, reload } = useQuery('batch.findings', { job: job.id });
  useJobRefresh(job.id, 3000, reload);
  const [filter, setFilter] = useState<Filter>('Open');
  const [choice, setChoice] = useState<string>();
  const findings = report?.findings.filter(FILTERS[filter]) ?? [];
  const chosen = findings.find(({ id }) => id === choice) ?? findings[0];

  async function toggle(finding: Finding): Promise<void> {
    const at = findings.indexOf(finding);
    await client.call('batch.dismiss', {
      job: job.id,
      finding: finding.id,
      dismissed: !finding.dismissed,
    });
    setChoice((findings[at + 1] ?? findings[at - 1])?.id);
    reload();
  }

  return (
    <>
      <Flex direction="column" gap="2" px="5" py="3" flexShrink="0">
        <Flex align="center" gap="3" wrap="wrap" role="group" aria-label="Status">
          <StateBadge state={shownJobState(job)} />
          <Text size="2" className="numeric" style={{ flex: 1 }}>
            {describeCounts(job)}
            {job.reused > 0 && `, ${formatCount(job.reused)} reused`}
          </Text>
          <SegmentedControl.Root
            aria-label="Show"
            size="1"
            value={filter}
            onValueChange={(value) => setFilter(value as Filter)}
          >
            {Object.keys(FILTERS).map((name) => (
              <SegmentedControl.Item key={name} value={name}>
                {name}
              </SegmentedControl.Item>
            ))}
          </SegmentedControl.Root>
        </Flex>
        <Text size="1" color="gray" role="status" className="selectable">
          {error ?? (report && `${describeFindings(report)} ${describeScope(report)}`)} {job.reason}
        </Text>
      </Flex>
      {report && chosen && (
        <div className="audit-panes">
          <FindingTable
            findings={findings}
            chosen={chosen}
            compared={report.earlier !== null}
            onChoose={setChoice}
          />
          <FindingDetail
            finding={chosen}
            model={job.model}
            onToggle={() => attempt(toggle(chosen))}
          />
        </div>
      )}
      {report && !chosen && (
        <Text size="2" color="gray" align="center" m="6">
          No findings are {filter.toLowerCase()}.
          {report.unaudited.length > 0 && ' Some files have not been audited: see Requests.'}
        </Text>
      )}
    </>
  );
}
