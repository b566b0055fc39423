import { Text } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { describeMiss, startsLater, type Forecast } from '../../app/protocol/batch';
import { Figure } from '../shared/Figure';
import { formatCount, formatDuration } from '../shared/format';
import { formatMoment } from './labels';

export function DeadlineWarning({
  forecast,
}: {
  forecast: Forecast | null;
}): ReactElement | undefined {
  const miss = forecast && describeMiss(forecast);
  if (!miss) return undefined;
  return (
    <Text size="2" color="red" role="status">
      {miss}
    </Text>
  );
}

export function ForecastFigures({ forecast }: { forecast: Forecast }): ReactElement {
  const { projection, finishAt, checkpointAt, readyByCheckpoint } = forecast;
  const { seconds, secondsOneByOne, width, depth } = projection;
  return (
    <>
      {startsLater(forecast) && (
        <Figure size="3" label="Expected start" value={formatMoment(forecast.startAt)} />
      )}
      <Figure
        size="3"
        label={forecast.rough ? 'Expected finish (rough)' : 'Expected finish'}
        value={formatMoment(finishAt)}
        note={`${formatDuration(seconds)} of work; ${formatDuration(secondsOneByOne)} one by one`}
      />
      <Figure
        size="3"
        label={`Ready by ${formatMoment(checkpointAt)}`}
        value={formatCount(readyByCheckpoint)}
        note={`${formatCount(width)} at a time${depth > 0 ? ', with drafts' : ''}`}
      />
    </>
  );
}
