import { Badge, Box, Button, Flex, Heading, Text } from '@radix-ui/themes';
import { useState, type ReactElement } from 'react';
import { damagedDrives } from '../../app/protocol/damage';
import { releasedBytes, type ModelInfo } from '../../app/protocol/models';
import { formatBytes, formatQuantity, formatSource } from '../shared/format';
import { repair, verify } from './checks';
import { DamageNotice } from './DamageNotice';
import { DrafterRow } from './DrafterRow';
import { DriveTable, presentFolders } from './DriveTable';
import { describeSafety } from './health';
import { MeasureStatus } from './MeasureStatus';
import { MoveDialog, type Move } from './MoveDialog';
import { Warnings } from '../shared/Notice';
import { RemoveButton } from './RemoveButton';
import { RewriteOffer } from './RewriteOffer';
import { isHalted, TaskStatus } from './TaskStatus';
import { useMeasurement } from './useMeasurement';

function statusOf({ status, available, damage }: ModelInfo): {
  label: string;
  color: 'gray' | 'green' | 'red';
} {
  if (status === 'installing') return { label: 'Partly installed', color: 'gray' };
  if (status === 'moving') return { label: 'Moving', color: 'gray' };
  if (!available) return { label: 'Needs a drive', color: 'red' };
  return damagedDrives(damage).length > 0
    ? { label: 'Needs repair', color: 'red' }
    : { label: 'Ready', color: 'green' };
}

/** An install or a move that a dead drive holds up is put right by changing the drives. */
function isHeldUp({ task, drives }: ModelInfo): boolean {
  const isCheck = task?.kind === 'verify' || task?.kind === 'repair';
  return !isCheck && drives.some(({ present, givenUp }) => !present && !givenUp);
}

function ModelTitle({ model }: { model: ModelInfo }): ReactElement {
  const { name, source, drives } = model;
  const status = statusOf(model);
  const bytes = drives.reduce((sum, drive) => sum + drive.bytes, 0);
  const facts = [
    `${formatBytes(bytes)} on ${formatQuantity(drives.length, 'drive')}`,
    describeSafety(model),
    ...(model.hasTokenizer ? [] : ['no tokenizer: takes token ids only']),
    `from ${formatSource(source)}`,
  ].join(' · ');
  return (
    <Box flexGrow="1" flexBasis="240px" minWidth="0">
      <Flex align="center" gap="2">
        <Heading as="h2" size="4" truncate>
          {name}
        </Heading>
        <Badge color={status.color} highContrast>
          {status.label}
        </Badge>
      </Flex>
      <Text as="p" size="1" color="gray" mt="1" truncate title={facts}>
        {facts}
      </Text>
    </Box>
  );
}

export function ModelSection({ model }: { model: ModelInfo }): ReactElement {
  const [move, setMove] = useState<Move>();
  const { measure, ...measurement } = useMeasurement();
  const folders = presentFolders(model);
  const idle = !model.task && !measurement.progress;
  const isDamaged = damagedDrives(model.damage).length > 0;
  const atRest = !model.task || isHalted(model.task);
  const movable = !measurement.progress && (atRest || isHeldUp(model));
  const plain = { variant: 'soft', color: 'gray' } as const;
  const reads = { ...plain, disabled: !atRest || !!measurement.progress || folders.length === 0 };
  return (
    <Flex asChild direction="column" gap="3" mb="4">
      <section aria-label={model.name}>
        <Flex align="center" gap="2" wrap="wrap">
          <ModelTitle model={model} />
          {model.status !== 'installing' && (
            <>
              <Button {...reads} onClick={() => verify(model.name)}>
                Verify
              </Button>
              <Button {...reads} onClick={() => repair(model.name)}>
                Repair
              </Button>
              <Button
                {...reads}
                onClick={() => void measure(folders, releasedBytes(model.weights))}
              >
                Measure speed
              </Button>
            </>
          )}
          <Button {...plain} disabled={!movable} onClick={() => setMove({ kind: 'change' })}>
            Change drives…
          </Button>
          <RemoveButton model={model} />
        </Flex>
        <TaskStatus model={model} />
        {(isDamaged ? atRest : !model.task) && <DamageNotice model={model} />}
        {idle && !isDamaged && <RewriteOffer model={model} />}
        <MeasureStatus {...measurement} />
        <DriveTable
          model={model}
          speeds={measurement.result?.speeds ?? []}
          onMove={movable ? setMove : undefined}
        />
        {idle && <DrafterRow model={model} />}
        <Warnings warnings={measurement.result?.warnings ?? []} />
        {move && <MoveDialog model={model} move={move} onClose={() => setMove(undefined)} />}
      </section>
    </Flex>
  );
}
