import type { ReactElement } from 'react';
import type { JobSummary } from '../../app/protocol/batch';
import { Page } from '../shared/Page';
import { AuditView } from './audit/AuditView';
import { JobActions } from './JobActions';
import { Overview } from './Overview';
import { Results } from './Results';

export function JobView({ job }: { job: JobSummary }): ReactElement {
  return (
    <Page title={job.name} width="fill" actions={<JobActions job={job} />}>
      {job.isAudit ? (
        <AuditView job={job} />
      ) : (
        <>
          <Overview job={job} />
          <Results job={job} />
        </>
      )}
    </Page>
  );
}
