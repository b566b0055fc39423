import { Button, Callout, Flex, Text } from '@radix-ui/themes';
import { ChevronRight, Play, RefreshCw, TriangleAlert } from 'lucide-react';
import type { ReactElement } from 'react';
import { isBusy, type Turn, type TurnStatus } from '../../app/protocol/chat';
import type { GivenPassage } from '../../app/protocol/passages';
import { describeNumerics } from '../../app/protocol/gpu';
import { CopyButton } from '../markdown/CopyButton';
import { client } from '../shared/client';
import {
  formatBytes,
  formatCount,
  formatDuration,
  formatQuantity,
  formatTokenRate,
} from '../shared/format';
import { attempt } from '../shared/toasts';
import { Action } from './Action';
import { AnswerProgress } from './AnswerProgress';
import { CitingText } from './CitingText';
import { Sources } from './Sources';

const ENDINGS: Partial<Record<TurnStatus, string>> = {
  stopped: 'Stopped.',
  interrupted: 'Interrupted. Nothing was lost.',
  length: 'Reached the token limit.',
};

export function AnswerView({
  turn,
  earlier,
  continuable,
}: {
  turn: Turn;
  earlier: GivenPassage[];
  continuable: boolean;
}): ReactElement {
  const busy = isBusy(turn.status);
  const act = (name: 'chat.continue' | 'chat.revise'): void =>
    attempt(client.call(name, { turn: turn.id }));
  return (
    <article className="answer" aria-label="Answer" aria-busy={busy} data-status={turn.status}>
      {turn.reasoning.trim() && <Reasoning turn={turn} />}
      <CitingText turn={turn} earlier={earlier} />
      <Sources turn={turn} earlier={earlier} />
      {busy && <AnswerProgress turn={turn} />}
      {turn.error && (
        <Callout.Root role="alert" color="red" size="1" highContrast>
          <Callout.Icon>
            <TriangleAlert size={16} />
          </Callout.Icon>
          <Callout.Text>
            {turn.error}
            {turn.tooLong &&
              ' The model will not see this message. Send a shorter one, or start a new chat.'}
          </Callout.Text>
        </Callout.Root>
      )}
      {(continuable || ENDINGS[turn.status]) && (
        <Flex align="center" gap="3">
          {continuable && (
            <Button size="1" variant="soft" onClick={() => act('chat.continue')}>
              <Play size={12} /> Continue
            </Button>
          )}
          <Text size="2" color="gray">
            {ENDINGS[turn.status]}
          </Text>
        </Flex>
      )}
      {!busy && (
        <Flex className="turn-actions" align="center" gap="3">
          <CopyButton text={turn.answer} label="Copy answer" />
          <Action label="Regenerate" icon={RefreshCw} onClick={() => act('chat.revise')} />
          <Figures turn={turn} />
        </Flex>
      )}
    </article>
  );
}

function Reasoning({ turn }: { turn: Turn }): ReactElement {
  const thinking = turn.status === 'running' && !turn.answer;
  return (
    <div className="reasoning">
      <details>
        <summary>
          <ChevronRight size={14} />
          {thinking ? 'Thinking for' : 'Thought for'} {formatDuration(turn.reasoningSeconds)}
        </summary>
        <p data-testid="reasoning-text">{turn.reasoning.trim()}</p>
      </details>
      {thinking && (
        <div className="reasoning-peek" aria-hidden>
          <span>{turn.reasoning.trim().split('\n').at(-1)}</span>
        </div>
      )}
    </div>
  );
}

function Figures({ turn }: { turn: Turn }): ReactElement {
  const { model, tokens, seed, stats } = turn;
  const figures = [model, describeNumerics(turn)];
  const details = [formatQuantity(tokens, 'token'), `seed ${seed}`];
  if (stats && tokens > 0) {
    if (stats.tokensPerSecond > 0) figures.push(formatTokenRate(stats.tokensPerSecond));
    if (stats.tokensPerStep) figures.push(`${stats.tokensPerStep.toFixed(1)} a step`);
    figures.push(
      `first token in ${formatDuration(stats.secondsToFirstToken)}`,
      `${formatBytes(stats.bytesRead)} read`,
    );
    details.push(
      `${formatCount(stats.reusedTokens)} of ${formatCount(stats.promptTokens)} prompt tokens reused`,
    );
  }
  return (
    <Text size="1" color="gray" title={details.join(', ')}>
      {figures.join(' · ')}
    </Text>
  );
}
