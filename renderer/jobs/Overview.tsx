import { Flex, Grid, Progress, Text } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { describeCounts, type JobSummary } from '../../app/protocol/batch';
import { Figure } from '../shared/Figure';
import { formatBytes, formatCount, formatDuration } from '../shared/format';
import { useQuery } from '../shared/useQuery';
import { ForecastFigures } from './ForecastFigures';
import { formatMoment } from './labels';
import { Skipped, StateBadge } from './parts';
import { ThroughputChart } from './ThroughputChart';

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

function describeSchedule({ schedule: { hours, mainsOnly } }: JobSummary): string {
  const limits = [hours && `${hours.from} to ${hours.to}`, mainsOnly && 'on mains power'];
  return ['On the CPU', ...limits].filter(Boolean).join(', ');
}

export function Overview({ job }: { job: JobSummary }): ReactElement {
  const { forecast, finishedAt } = job;
  const skipped = useQuery('batch.skipped', { job: job.id });
  return (
    <Flex direction="column" gap="3" px="5" pt="4" flexShrink="0">
      <Flex align="center" gap="3" role="group" aria-label="Status">
        <StateBadge state={job.state} />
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
      <Grid columns="minmax(0, 1fr) minmax(0, 1fr)" gap="5">
        <Grid columns="2" gap="3" align="start">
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
          <Figure size="3" label="Model" value={job.model} note={describeSchedule(job)} />
          <StateWrites />
        </Grid>
        <ThroughputChart job={job} />
      </Grid>
      <Skipped listing={skipped.data} />
    </Flex>
  );
}
