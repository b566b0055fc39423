import { Flex, Text } from '@radix-ui/themes';
import { memo, type ReactElement } from 'react';
import { CartesianGrid, Line, LineChart, Tooltip, XAxis, YAxis } from 'recharts';
import type { JobSummary, ThroughputPoint } from '../../app/protocol/batch';
import { formatNumber, formatTokenRate } from '../shared/format';
import { useQuery } from '../shared/useQuery';
import { formatMoment } from './labels';
import { useJobRefresh } from './useJobRefresh';

const SERIES = [
  { key: 'outputTokensPerSecond', name: 'written', color: 'var(--indigo-9)' },
  { key: 'promptTokensPerSecond', name: 'read from prompts', color: 'var(--orange-9)' },
] as const;
const AXIS = { tick: { fill: 'var(--gray-11)', fontSize: 11 }, tickLine: false, axisLine: false };
const TOOLTIP = { background: 'var(--color-panel-solid)', borderColor: 'var(--gray-6)' };
const SHORT_SPAN_MS = 600_000;

const Lines = memo(function Lines({ points }: { points: ThroughputPoint[] }): ReactElement {
  const short = points.at(-1)!.time - points[0]!.time < SHORT_SPAN_MS;
  const clock = (time: unknown): string =>
    short ? new Date(Number(time)).toLocaleTimeString() : formatMoment(Number(time));
  return (
    <LineChart
      responsive
      width="100%"
      height={116}
      data={points}
      title="Tokens per second over time"
    >
      <CartesianGrid vertical={false} stroke="var(--gray-a4)" />
      <XAxis {...AXIS} dataKey="time" tickFormatter={clock} minTickGap={48} height={20} />
      <YAxis {...AXIS} width="auto" tickFormatter={formatNumber} tickCount={3} />
      <Tooltip
        contentStyle={TOOLTIP}
        labelFormatter={clock}
        formatter={(value) => formatTokenRate(Number(value))}
        isAnimationActive={false}
      />
      {SERIES.map(({ key, name, color }) => (
        <Line
          key={key}
          dataKey={key}
          name={name}
          stroke={color}
          strokeWidth={1.5}
          dot={points.length === 1}
          isAnimationActive={false}
        />
      ))}
    </LineChart>
  );
});

export function ThroughputChart({ job }: { job: JobSummary }): ReactElement {
  const { data: points = [], reload } = useQuery('batch.throughput', { job: job.id });
  useJobRefresh(job.id, 2000, reload);
  return (
    <Flex direction="column" gap="1" height="136px" role="figure" aria-label="Throughput">
      <Flex gap="3" flexShrink="0">
        <Text size="1" color="gray">
          Tokens per second
        </Text>
        {SERIES.map(({ name, color }) => (
          <Text key={name} size="1" color="gray" truncate>
            <span className="job-swatch" style={{ background: color }} /> {name}
          </Text>
        ))}
      </Flex>
      {points.length > 0 ? (
        <Lines points={points} />
      ) : (
        <Text size="1" color="gray" className="job-no-chart">
          No tokens have been written
        </Text>
      )}
    </Flex>
  );
}
