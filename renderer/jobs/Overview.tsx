import { Flex, Grid, Progress, Text } from '@radix-ui/themes';
import { useState, type ReactElement } from 'react';
import { describeCounts, type JobSummary } from '../../app/protocol/batch';
import { Figure } from '../shared/Figure';
import { formatBytes, formatCount, formatDuration } from '../shared/format';
import { useQuery } from '../shared/useQuery';
import { DeadlineWarning, ForecastFigures } from './ForecastFigures';
import { formatMoment, shownJobState } from './labels';
import { Skipped, StateBadge } from './parts';
import { ThroughputChart } from './ThroughputChart';
import { useJobRefresh } from './useJobRefresh';

function StateWrites(): ReactElement | undefined {
  const { data } = useQuery('engine.stateUsage', undefined, { refreshOn: ['batch.changed'] });
  return (
    data && (
      <Figure
        size="3"
        label="State written today"
        value={formatBytes(data.writtenTodayBytes)}
        note={`of at most ${formatBytes(data.dailyLimitBytes)}`}
      />
    )
  );
}

/** Closed at first, to leave the room to the answers. */
function Speed({ job }: { job: JobSummary }): ReactElement {
  const [open, setOpen] = useState(false);
  return (
    <details className="job-folded" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Speed and writes</summary>
      {open && (
        <Grid columns="minmax(0, 1fr) auto" gap="5" mt="2">
          <ThroughputChart job={job} />
          <StateWrites />
        </Grid>
      )}
    </details>
  );
}

const PLACES = { cpu: 'the CPU', gpu: 'the GPU', cluster: 'a cluster' };

function Model({ job }: { job: JobSummary }): ReactElement {
  const { data: devices = [], reload } = useQuery('batch.devices', { job: job.id });
  useJobRefresh(job.id, 3000, reload);
  const { hours, mainsOnly } = job.schedule;
  const facts = [
    devices.length > 0 && `On ${devices.map((device) => PLACES[device]).join(' and ')}`,
    hours && `${hours.from} to ${hours.to}`,
    mainsOnly && 'mains power only',
  ];
  return (
    <Figure size="3" label="Model" value={job.model} note={facts.filter(Boolean).join(', ')} />
  );
}

export function Overview({ job }: { job: JobSummary }): ReactElement {
  const { forecast, finishedAt } = job;
  const skipped = useQuery('batch.skipped', { job: job.id });
  return (
    <Flex direction="column" gap="3" px="5" pt="4" flexShrink="0">
      <Flex align="center" gap="3" role="group" aria-label="Status">
        <StateBadge state={shownJobState(job)} />
        <Text size="2" className="numeric" wrap="nowrap">
          {describeCounts(job)}
          {job.reused > 0 && `, ${formatCount(job.reused)} reused`}
        </Text>
        <Text size="2" color={job.faulted ? 'red' : 'gray'} role={job.faulted ? 'alert' : 'status'}>
          {job.reason}
        </Text>
      </Flex>
      <Flex>
        <Progress
          aria-label="Requests finished"
          value={job.succeeded + job.failed}
          max={job.requests}
        />
      </Flex>
      <DeadlineWarning forecast={forecast} />
      <Grid columns="repeat(auto-fit, minmax(96px, 1fr))" gap="3" align="start">
        {forecast && <ForecastFigures forecast={forecast} />}
        {!forecast && <Figure size="3" label="Created" value={formatMoment(job.createdAt)} />}
        {finishedAt !== null && (
          <Figure
            size="3"
            label="Ended"
            value={formatMoment(finishedAt)}
            note={`after ${formatDuration((finishedAt - job.createdAt) / 1000)}`}
          />
        )}
        <Model job={job} />
      </Grid>
      <Speed job={job} />
      <Skipped listing={skipped.data} />
    </Flex>
  );
}
