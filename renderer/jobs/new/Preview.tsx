import { Button, Callout, Flex, Grid, IconButton, Text } from '@radix-ui/themes';
import { RotateCw, TriangleAlert } from 'lucide-react';
import { useMemo, useState, type ReactElement } from 'react';
import {
  describeReuse,
  listedLines,
  TRIAL_REQUESTS,
  type JobPreview,
  type JobSpecInput,
} from '../../../app/protocol/batch';
import { client } from '../../shared/client';
import { Figure } from '../../shared/Figure';
import { formatCount, formatQuantity } from '../../shared/format';
import { attempt } from '../../shared/toasts';
import { useQuery } from '../../shared/useQuery';
import { DeadlineWarning, ForecastFigures } from '../ForecastFigures';
import { Folded, Skipped } from '../parts';
import { showJob } from '../route';
import { withComingDeadline } from '../ScheduleFields';
import { useThrottled } from '../useThrottled';
import { useDraft } from './draft';

function Findings({ preview }: { preview: JobPreview }): ReactElement {
  const { requests, promptTokens, maxOutputTokens, problems, skipped, forecast } = preview;
  return (
    <>
      <Grid columns="2" gap="3">
        <Figure
          size="3"
          label="Requests"
          value={formatCount(requests)}
          note={preview.reused > 0 ? describeReuse(preview) : undefined}
        />
        <Figure
          size="3"
          label="Prompt tokens"
          value={`${preview.tokensEstimated ? 'about ' : ''}${formatCount(promptTokens)}`}
          note={`and at most ${formatCount(maxOutputTokens)} out`}
        />
        {forecast && <ForecastFigures forecast={forecast} />}
      </Grid>
      <DeadlineWarning forecast={forecast} />
      <Text size="1" color="gray">
        Times assume that every answer reaches its token limit.
        {!forecast?.projection.calibrated && ' They are rough until this model has run here.'}
      </Text>
      {problems.count > 0 && (
        <Folded
          title={`${formatQuantity(problems.count, 'request')} will fail`}
          text={listedLines(problems).join('\n')}
          open
        />
      )}
      <Skipped listing={skipped} />
      {preview.prompts.map(({ customId, text }, index) => (
        <Folded key={customId} title={`Prompt for ${customId}`} text={text} open={index === 0} />
      ))}
    </>
  );
}

function StartButtons({
  spec,
  preview,
}: {
  spec: JobSpecInput;
  preview?: JobPreview;
}): ReactElement {
  const [starting, setStarting] = useState(false);
  const disabled = starting || !(preview?.forecast || preview?.reused);

  async function start(trial: boolean): Promise<void> {
    const name = useDraft.getState().name.trim() || undefined;
    const schedule = withComingDeadline(useDraft.getState().schedule);
    setStarting(true);
    try {
      showJob((await client.call('batch.create', { ...spec, name, schedule, trial })).id);
      useDraft.setState({ name: '' });
    } finally {
      setStarting(false);
    }
  }

  return (
    <Flex gap="3">
      <Button disabled={disabled} loading={starting} onClick={() => attempt(start(false))}>
        Start job
      </Button>
      {(preview?.requests ?? 0) > TRIAL_REQUESTS && (
        <Button variant="soft" disabled={disabled} onClick={() => attempt(start(true))}>
          Try three first
        </Button>
      )}
    </Flex>
  );
}

export function Preview({ spec }: { spec: JobSpecInput }): ReactElement {
  const latest = JSON.stringify(spec);
  const checked = useThrottled(latest, 500);
  const input = useMemo(() => JSON.parse(checked) as JobSpecInput, [checked]);
  const { data: preview, error, loading, reload } = useQuery('batch.preview', input);
  const stale = loading || checked !== latest;
  return (
    <Flex direction="column" gap="3" aria-busy={stale}>
      <Flex align="center" justify="between">
        <StartButtons spec={spec} preview={stale ? undefined : preview} />
        <IconButton
          variant="ghost"
          color="gray"
          aria-label="Check again"
          loading={stale}
          onClick={reload}
        >
          <RotateCw size={14} />
        </IconButton>
      </Flex>
      {error && (
        <Callout.Root color="red" size="1" role="alert" highContrast>
          <Callout.Icon>
            <TriangleAlert size={16} />
          </Callout.Icon>
          <Callout.Text style={{ whiteSpace: 'pre-wrap', overflowWrap: 'anywhere' }}>
            {error}
          </Callout.Text>
        </Callout.Root>
      )}
      {preview && <Findings preview={preview} />}
    </Flex>
  );
}
