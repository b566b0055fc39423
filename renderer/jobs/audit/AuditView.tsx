import { Tabs } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import type { JobSummary } from '../../../app/protocol/batch';
import { Overview } from '../Overview';
import { Results } from '../Results';
import './audit.css';
import { FindingsTab } from './FindingsTab';

export function AuditView({ job }: { job: JobSummary }): ReactElement {
  return (
    <Tabs.Root className="audit-column" defaultValue={job.succeeded > 0 ? 'findings' : 'requests'}>
      <Tabs.List className="audit-tabs">
        <Tabs.Trigger value="findings">Findings</Tabs.Trigger>
        <Tabs.Trigger value="requests">Requests</Tabs.Trigger>
      </Tabs.List>
      <Tabs.Content className="audit-column" value="findings">
        <FindingsTab job={job} />
      </Tabs.Content>
      <Tabs.Content className="audit-column" value="requests">
        <Overview job={job} />
        <Results job={job} />
      </Tabs.Content>
    </Tabs.Root>
  );
}
