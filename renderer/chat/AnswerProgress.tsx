import { Button, Flex, Progress, Text } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import type { Turn } from '../../app/protocol/chat';
import type { ModelInfo } from '../../app/protocol/models';
import { client } from '../shared/client';
import { formatDuration, formatQuantity } from '../shared/format';
import { useModels } from '../shared/models';
import { attempt } from '../shared/toasts';
import { modelObstacle } from './obstacle';

export function AnswerProgress({ turn }: { turn: Turn }): ReactElement {
  const model = useModels().find(({ name }) => name === turn.model);
  const { progress } = turn;
  const decoding = progress?.phase === 'decoding';
  return (
    <Flex direction="column" gap="2">
      <Flex align="center" gap="2" minHeight="24px">
        <span className="busy-dot" />
        <Text role="status" size="1" color="gray">
          {describe(turn, model)}
        </Text>
        {decoding && (
          <Text size="1" color="gray">
            · {formatQuantity(turn.tokens, 'token')}
          </Text>
        )}
        {decoding && turn.reasoning && !turn.answer && (
          <Button
            size="1"
            variant="soft"
            ml="2"
            onClick={() => attempt(client.call('chat.answerNow', { turn: turn.id }))}
          >
            Answer now
          </Button>
        )}
      </Flex>
      {progress?.phase === 'prompt' && (
        <Progress
          aria-label="Prompt pass"
          size="1"
          value={Math.min(100, progress.fraction * 100)}
        />
      )}
    </Flex>
  );
}

function describe({ progress, model: name }: Turn, model: ModelInfo | undefined): string {
  switch (progress?.phase) {
    case undefined:
      return (model && modelObstacle(model)) ?? 'Queued behind another answer';
    case 'queued':
      return `Getting ${name} ready`;
    case 'waiting-for-drive':
      return `Waiting for the drive ${progress.folder}`;
    case 'prompt':
      return `Reading the prompt · ${Math.floor(progress.fraction * 100)}% · ${formatDuration(Math.ceil(progress.secondsLeft))} left`;
    case 'decoding':
      return `${name} is writing`;
  }
}
