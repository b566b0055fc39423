import { Button, DataList, Dialog, Flex, Heading, Text } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import type { JobSummary, ResultDetail } from '../../app/protocol/batch';
import { describeNumerics } from '../../app/protocol/gpu';
import { CopyButton } from '../markdown/CopyButton';
import { Markdown } from '../markdown/Markdown';
import { formatCount } from '../shared/format';
import { useQuery } from '../shared/useQuery';
import { formatCell, shownRequestState } from './labels';
import { Folded, StateBadge } from './parts';
import { useJobRefresh } from './useJobRefresh';

interface ResultDialogProps {
  job: JobSummary;
  position: number;
  onClose: () => void;
}

function facts(detail: ResultDetail): string {
  const { promptTokens, outputTokens, seed, device, trunk, finishReason } = detail;
  return [
    promptTokens !== null && `${formatCount(promptTokens)} tokens in`,
    outputTokens > 0 && `${formatCount(outputTokens)} out`,
    finishReason === 'length' && 'stopped at its token limit',
    seed !== null && `seed ${seed}`,
    device === 'cluster'
      ? 'on a cluster'
      : device && trunk && `on the ${describeNumerics({ device, trunk })}`,
  ]
    .filter(Boolean)
    .join(' · ');
}

interface DetailProps {
  job: JobSummary;
  detail: ResultDetail;
}

/** A typed answer is never read as Markdown. */
function Answer({ job, detail: { answer, answerCells, state } }: DetailProps): ReactElement {
  if (!job.answerKind) return <Markdown text={answer} streaming={state !== 'succeeded'} />;
  const asWritten = state !== 'succeeded' || answerCells.length === 0;
  return (
    <DataList.Root size="2" style={{ overflowWrap: 'anywhere', whiteSpace: 'pre-wrap' }}>
      {(asWritten ? ['JSON'] : job.answerColumns).map((name, index) => (
        <DataList.Item key={name}>
          <DataList.Label>{name}</DataList.Label>
          <DataList.Value>
            {asWritten ? answer : formatCell(job, answerCells[index]!)}
          </DataList.Value>
        </DataList.Item>
      ))}
    </DataList.Root>
  );
}

function Texts({ job, detail }: DetailProps): ReactElement {
  const { prompt, reasoning, answer, rejected, state } = detail;
  return (
    <Flex direction="column" gap="3" mt="3">
      <Flex align="center" gap="2">
        <StateBadge state={shownRequestState(detail)} />
        <Text size="1" color="gray" className="selectable">
          {facts(detail)}
        </Text>
      </Flex>
      {prompt && <Folded title="Prompt" text={prompt} open={!answer} />}
      {reasoning && <Folded title="Reasoning" text={reasoning} />}
      {state === 'failed' && (
        <Text size="2" color="red" role="alert">
          {answer}
        </Text>
      )}
      {rejected && <Folded title="What was written" text={rejected} open />}
      {state !== 'failed' && answer && (
        <section className="selectable" aria-label="Answer">
          <Flex align="center" justify="between" mb="1">
            <Heading as="h3" size="2">
              Answer
            </Heading>
            <CopyButton text={answer} label="Copy answer" />
          </Flex>
          <Answer job={job} detail={detail} />
        </section>
      )}
    </Flex>
  );
}

export function ResultDialog({ job, position, onClose }: ResultDialogProps): ReactElement {
  const { data: detail, error, reload } = useQuery('batch.detail', { job: job.id, position });
  useJobRefresh(job.id, 500, reload);
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Content maxWidth="780px" align="start">
        <Dialog.Title size="4" mb="1" truncate>
          {detail?.customId ?? 'Request'}
        </Dialog.Title>
        <Dialog.Description size="1" color="gray" className="selectable">
          {error ?? detail?.origin}
        </Dialog.Description>
        {detail && <Texts job={job} detail={detail} />}
        <Flex justify="end" mt="4">
          <Button variant="soft" color="gray" onClick={onClose}>
            Close
          </Button>
        </Flex>
      </Dialog.Content>
    </Dialog.Root>
  );
}
