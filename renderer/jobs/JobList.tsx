import { Flex, Heading, IconButton, Text, Tooltip } from '@radix-ui/themes';
import { Plus } from 'lucide-react';
import type { ReactElement } from 'react';
import type { JobSummary } from '../../app/protocol/batch';
import { formatCount } from '../shared/format';
import { formatMoment, shownJobState } from './labels';
import { StateBadge } from './parts';
import { NEW_JOB, showJob } from './route';

export function JobList(props: { jobs: JobSummary[]; selected: string | undefined }): ReactElement {
  return (
    <nav className="job-list" aria-label="Jobs">
      <div className="title-bar">
        <Heading as="h2" size="3">
          Jobs
        </Heading>
        <Tooltip content="New job">
          <IconButton variant="ghost" aria-label="New job" onClick={() => showJob(NEW_JOB)}>
            <Plus size={18} />
          </IconButton>
        </Tooltip>
      </div>
      <Flex direction="column" gap="1" p="2" overflowY="auto">
        {props.jobs.map((job) => (
          <button
            key={job.id}
            type="button"
            className="job-link"
            aria-current={job.id === props.selected ? 'page' : undefined}
            onClick={() => showJob(job.id)}
          >
            <Text as="div" size="2" weight="medium" truncate>
              {job.name}
            </Text>
            <Text as="div" size="1" color="gray">
              {formatMoment(job.createdAt)}
            </Text>
            <Flex as="span" align="center" justify="between" mt="1">
              <Text size="1" color="gray" className="numeric">
                {formatCount(job.succeeded)} of {formatCount(job.requests)}
              </Text>
              <StateBadge state={shownJobState(job)} />
            </Flex>
          </button>
        ))}
      </Flex>
    </nav>
  );
}
