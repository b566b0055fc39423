import { Button, Text } from '@radix-ui/themes';
import { useEffect, type ReactElement } from 'react';
import type { ServedRequest } from '../../app/protocol/api';
import { client } from '../shared/client';
import {
  folderName,
  formatCount,
  formatDuration,
  formatPercent,
  formatQuantity,
} from '../shared/format';
import { attempt } from '../shared/toasts';
import { useQuery } from '../shared/useQuery';
import { Group, Row } from './SettingRows';

const REFRESH_MS = 1000;

const OUTCOMES: Record<NonNullable<ServedRequest['outcome']>, string> = {
  answered: 'Answered',
  failed: 'Failed',
  stopped: 'Stopped',
  deserted: 'Client left',
};

function stateOf({ outcome, awaitsRetry, status }: ServedRequest): string {
  if (outcome) return OUTCOMES[outcome];
  if (awaitsRetry) return 'Waiting for the client to retry';
  if (status.phase === 'waiting-for-drive') return `Waiting for ${folderName(status.folder)}`;
  if (status.phase === 'prompt') return `Reading, ${formatPercent(status.fraction)}`;
  return status.phase === 'queued' ? 'Queued' : 'Writing';
}

function figuresOf(request: ServedRequest, now: number): string {
  const { route, startedAt, firstTokenAt, endedAt, promptTokens, reusedTokens } = request;
  const figures = [new Date(startedAt).toLocaleTimeString(), route];
  if (promptTokens === null) return figures.join(' · ');
  const reused = reusedTokens === null ? '' : `, ${formatCount(reusedTokens)} reused`;
  figures.push(
    `waited ${formatDuration(((firstTokenAt ?? endedAt ?? now) - startedAt) / 1000)}`,
    `${formatQuantity(promptTokens, 'token')} in${reused}`,
    `${formatCount(request.outputTokens)} out`,
  );
  return figures.join(' · ');
}

function RequestRow({ request, now }: { request: ServedRequest; now: number }): ReactElement {
  const { id, model, outcome, problem } = request;
  const name = request.client ?? 'A client';
  return (
    <Row
      label={model ? `${name} to ${model}` : name}
      help={figuresOf(request, now)}
      problem={problem ?? undefined}
    >
      <Text size="2" color="gray" className="request-state">
        {stateOf(request)}
      </Text>
      {!outcome && (
        <Button
          variant="soft"
          color="gray"
          aria-label={`Stop the request from ${name}`}
          onClick={() => attempt(client.call('api.stopRequest', { id }))}
        >
          Stop
        </Button>
      )}
    </Row>
  );
}

/** The open and recent requests of every server, `tributary serve`'s too. */
export function RequestsGroup(): ReactElement | null {
  const { data, reload } = useQuery('api.requests', undefined, {
    refreshOn: ['api.requestsChanged'],
  });
  const anyOpen = data?.requests.some(({ outcome }) => !outcome);
  useEffect(() => {
    if (!anyOpen) return;
    const timer = setInterval(reload, REFRESH_MS);
    return () => clearInterval(timer);
  }, [anyOpen, reload]);
  if (!data?.requests.length) return null;
  return (
    <Group title="Requests">
      {data.requests.map((request) => (
        <RequestRow key={request.id} request={request} now={data.now} />
      ))}
    </Group>
  );
}
