import { memo, useState, type ReactElement } from 'react';
import { AreaChart, CartesianGrid, XAxis, YAxis } from 'recharts';
import type { Point } from '../../app/protocol/monitor';
import { formatDuration } from '../shared/format';
import { Legend } from './ChartCard';
import { scaleTop, toColumns } from './columns';
import { Plot, PlotContext, type PlotData } from './Plot';
import type { Series } from './series';

const NO_BREAK_SPACE = '\u00a0';
const TICKS = {
  tick: { fontSize: 11, fill: 'var(--gray-11)' },
  tickLine: false,
  interval: 0,
  allowDataOverflow: true,
};

interface AxesProps {
  spanSeconds: number;
  top: number;
  format: (value: number) => string;
}

// Recharts draws only the axes, which seldom change. Given the points too, it would lay out each
// chart at every update, and slow the model by several percent on a small computer.
const Axes = memo(function Axes({ spanSeconds, top, format }: AxesProps): ReactElement {
  return (
    <AreaChart
      responsive
      data={[{ seconds: -spanSeconds }, { seconds: 0 }]}
      width="100%"
      height="100%"
      margin={{ top: 8, right: 14, bottom: 0, left: 0 }}
      accessibilityLayer={false}
    >
      <CartesianGrid vertical={false} stroke="var(--gray-a4)" syncWithTicks />
      <XAxis
        {...TICKS}
        type="number"
        dataKey="seconds"
        domain={[-spanSeconds, 0]}
        ticks={[-spanSeconds, -spanSeconds / 2, 0]}
        tickFormatter={(seconds: number) => (seconds ? `−${formatDuration(-seconds)}` : 'now')}
        stroke="var(--gray-a6)"
        height={22}
      />
      <YAxis
        {...TICKS}
        domain={[0, top]}
        ticks={[0, top / 2, top]}
        tickFormatter={(value: number) => format(value).replace(' ', NO_BREAK_SPACE)}
        axisLine={false}
        width={64}
      />
      <Plot />
    </AreaChart>
  );
});

interface TimeChartProps extends Omit<AxesProps, 'top'> {
  points: Point[];
  series: Series[];
  stacked?: boolean;
  /** Fixes the top of the scale. */
  max?: number;
  /** Dashed lines, such as the drives' ceilings. */
  limits?: PlotData['limits'];
}

export function TimeChart(props: TimeChartProps): ReactElement {
  const { points, spanSeconds, series, format, stacked = false, max, limits = [] } = props;
  const [pointed, onPoint] = useState<number>();
  const columns = toColumns(points, series, stacked);
  const top =
    max ??
    scaleTop(
      columns,
      limits.map(({ value }) => value),
    );
  const marked = columns.find(
    ({ seconds, point }) =>
      pointed !== undefined && pointed <= seconds && pointed > seconds - point.seconds,
  );
  return (
    <div className="time-chart">
      <PlotContext value={{ columns, series, stacked, spanSeconds, top, limits, onPoint, marked }}>
        <Axes spanSeconds={spanSeconds} top={top} format={format} />
      </PlotContext>
      {marked && (
        <div role="tooltip" data-side={marked.seconds < -spanSeconds / 2 ? 'right' : 'left'}>
          {new Date(marked.point.time).toLocaleTimeString()}
          <Legend series={series} point={marked.point} format={format} />
        </div>
      )}
    </div>
  );
}
