import type { ReactElement } from 'react';
import type { MonitorView } from '../../app/protocol/monitor';
import { driveColor } from '../shared/drive-colors';
import {
  formatByteRate,
  formatBytes,
  formatNumber,
  formatPercent,
  formatQuantity,
  formatTokenRate,
} from '../shared/format';
import { ChartCard, Legend } from './ChartCard';
import { DriveMeters } from './DriveMeters';
import {
  decodeSeries,
  driveSeries,
  hitSeries,
  keptSeries,
  memorySeries,
  promptSeries,
  sum,
  timeSeries,
} from './series';
import { TimeChart } from './TimeChart';

interface ChartsProps {
  view: MonitorView;
  spanSeconds: number;
}

function formatLatency(seconds: number): string {
  return `${formatNumber(seconds * 1000)} ms`;
}

function BandwidthCard({ view: { now, points, total }, spanSeconds }: ChartsProps): ReactElement {
  const bytesRead = formatBytes(sum(total.drives.map((drive) => drive.bytesRead)));
  const ceilings = now.drives.flatMap(({ absent, ceiling }, index) =>
    absent ? [] : { value: ceiling, color: driveColor(index) },
  );
  return (
    <ChartCard
      wide
      title="Read bandwidth"
      figure={formatByteRate(sum(now.drives.map((drive) => drive.bytesPerSecond)))}
      note={`${bytesRead} read in this range. Dashed lines are the measured ceilings.`}
    >
      <div className="bandwidth">
        <TimeChart
          points={points}
          spanSeconds={spanSeconds}
          series={driveSeries(now.drives, 'bytesPerSecond')}
          format={formatByteRate}
          limits={ceilings}
        />
        <DriveMeters drives={now.drives} />
      </div>
    </ChartCard>
  );
}

export function Charts({ view, spanSeconds }: ChartsProps): ReactElement {
  const { now, points, total, memoryBudget } = view;
  const range = { points, spanSeconds };
  const latencySeries = driveSeries(now.drives, 'latencySeconds');
  return (
    <div className="charts">
      <BandwidthCard view={view} spanSeconds={spanSeconds} />
      <ChartCard
        title="Decode rate"
        figure={formatTokenRate(now.decodeRate ?? 0)}
        note={`${formatQuantity(Math.round(total.generatedTokens), 'token')} written`}
      >
        <TimeChart {...range} series={[decodeSeries]} format={formatNumber} />
      </ChartCard>
      <ChartCard
        title="Tokens per step"
        figure={now.tokensPerStep === null ? '–' : now.tokensPerStep.toFixed(2)}
        note="For each answer; above 1 when drafts are kept"
      >
        <TimeChart {...range} series={[keptSeries]} format={formatNumber} />
      </ChartCard>
      <ChartCard
        title="Prompt rate"
        figure={formatTokenRate(now.promptRate ?? 0)}
        note={`${formatQuantity(Math.round(total.promptTokens), 'token')} read`}
      >
        <TimeChart {...range} series={[promptSeries]} format={formatNumber} />
      </ChartCard>
      <ChartCard
        title="Cache hit rate"
        figure={now.hitRate === null ? '–' : formatPercent(now.hitRate)}
        note="Experts found in memory"
      >
        <TimeChart {...range} series={[hitSeries]} format={formatPercent} max={1} />
      </ChartCard>
      <ChartCard title="Where a token’s time goes" note="Share of the engine’s time in this range">
        <TimeChart {...range} series={timeSeries} format={formatPercent} max={1} stacked />
        <Legend series={timeSeries} point={total} format={formatPercent} />
      </ChartCard>
      <ChartCard
        title="Memory"
        figure={formatBytes(sum(Object.values(now.memory)))}
        note={memoryBudget ? `Of a ${formatBytes(memoryBudget)} budget` : 'No model is loaded'}
      >
        <TimeChart {...range} series={memorySeries} format={formatBytes} stacked />
        <Legend series={memorySeries} point={now} format={formatBytes} />
      </ChartCard>
      <ChartCard title="Read latency" note="The mean time of one read in this range">
        <TimeChart {...range} series={latencySeries} format={formatLatency} />
        <Legend series={latencySeries} point={total} format={formatLatency} />
      </ChartCard>
    </div>
  );
}
