import { Button, Flex, Progress, Text } from '@radix-ui/themes';
import { Pause, Play } from 'lucide-react';
import type { ReactElement } from 'react';
import type { ModelInfo, TaskProgress } from '../../app/protocol/models';
import { bridge } from '../shared/bridge';
import { client } from '../shared/client';
import { formatByteRate, formatBytes, formatDuration } from '../shared/format';
import { attempt } from '../shared/toasts';
import { cancelCheck, useChecks } from './checks';
import { LimitField } from './LimitField';
import { Notice } from '../shared/Notice';

const DOING = {
  install: 'Installing',
  move: 'Moving',
  rewrite: 'Rewriting',
  drafter: 'Adding the drafter',
  verify: 'Verifying',
  repair: 'Repairing',
};

function describeTask({
  kind,
  state,
  doneBytes,
  totalBytes,
  bytesPerSecond,
  secondsLeft,
}: TaskProgress): string {
  const title = { running: DOING[kind], paused: 'Paused', waiting: 'Waiting', failed: 'Stopped' }[
    state
  ];
  if (totalBytes === 0) return title;
  const parts = [title, `${formatBytes(doneBytes)} of ${formatBytes(totalBytes)}`];
  if (state === 'running' && doneBytes >= totalBytes) return `${title} · finishing`;
  if (state === 'running' && bytesPerSecond > 0) parts.push(formatByteRate(bytesPerSecond));
  if (state === 'running' && secondsLeft !== null)
    parts.push(`${formatDuration(Math.ceil(secondsLeft))} left`);
  return parts.join(' · ');
}

export function isHalted({ state }: TaskProgress): boolean {
  return state === 'paused' || state === 'failed';
}

async function resumeFromFolder(name: string, { kind }: TaskProgress): Promise<void> {
  const what = kind === 'drafter' ? 'the drafter' : name;
  const [folder] = await bridge.pickFolders({ title: `Choose a downloaded copy of ${what}` });
  if (folder) await client.call('models.resume', { name, source: { kind: 'folder', folder } });
}

function cancelCall(
  { canCancelMove }: ModelInfo,
  { kind }: TaskProgress,
): `models.cancel${'Move' | 'Rewrite' | 'Drafter'}` | undefined {
  if (canCancelMove) return 'models.cancelMove';
  if (kind === 'rewrite') return 'models.cancelRewrite';
  return kind === 'drafter' ? 'models.cancelDrafter' : undefined;
}

/** For work that goes on in the background until it is paused. */
function BackgroundControls({
  model,
  task,
}: {
  model: ModelInfo;
  task: TaskProgress;
}): ReactElement {
  const { name } = model;
  const cancel = cancelCall(model, task);
  const halted = isHalted(task);
  const Icon = halted ? Play : Pause;
  const capSpeed = (maxBytesPerSecond = 0): void =>
    attempt(client.call('models.capSpeed', { name, maxBytesPerSecond }));
  return (
    <Flex align="center" gap="2">
      <Text size="1" color="gray">
        Speed limit
      </Text>
      <LimitField
        label="Speed limit"
        unit="MB/s"
        limit={task.maxBytesPerSecond || undefined}
        onChange={capSpeed}
      />
      <Button
        size="1"
        variant="soft"
        onClick={() => attempt(client.call(halted ? 'models.resume' : 'models.pause', { name }))}
      >
        <Icon size={12} aria-hidden />
        {halted ? 'Resume' : 'Pause'}
      </Button>
      {task.state === 'failed' && (
        <Button size="1" variant="soft" onClick={() => attempt(resumeFromFolder(name, task))}>
          Resume from folder…
        </Button>
      )}
      {cancel && (
        <Button
          size="1"
          variant="soft"
          color="gray"
          onClick={() => attempt(client.call(cancel, { name }))}
        >
          Cancel {task.kind}
        </Button>
      )}
    </Flex>
  );
}

export function TaskStatus({ model }: { model: ModelInfo }): ReactElement | null {
  const { name, task } = model;
  const startedHere = useChecks((checks) => Object.hasOwn(checks, name));
  if (!task) return null;
  const percent = task.totalBytes ? Math.min(100, (100 * task.doneBytes) / task.totalBytes) : 0;
  return (
    <Flex direction="column" gap="3">
      <Progress
        size="3"
        value={percent}
        color={task.state === 'running' ? undefined : 'gray'}
        aria-label={`${DOING[task.kind]} ${name}`}
      />
      <Flex align="center" justify="between" gap="3" wrap="wrap">
        <Text size="2" className="numeric">
          {describeTask(task)}
        </Text>
        {task.kind !== 'verify' && task.kind !== 'repair' && (
          <BackgroundControls model={model} task={task} />
        )}
        {startedHere && (
          <Button size="1" variant="soft" onClick={() => cancelCheck(name)}>
            Cancel
          </Button>
        )}
      </Flex>
      {task.message && (
        <Notice tone={task.state === 'failed' ? 'error' : 'warning'}>{task.message}</Notice>
      )}
    </Flex>
  );
}
