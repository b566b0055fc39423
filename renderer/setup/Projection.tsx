import { Badge, Card, Flex, Grid, Heading, Text } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { describeBottleneck, type Bottleneck, type MemorySplit } from '../../app/protocol/engine';
import type { StorePlan } from '../../app/protocol/models';
import { PAGE_TOKENS } from '../../app/protocol/planning';
import { Bar, Swatch } from '../drives/Bar';
import { Figure } from '../shared/Figure';
import { Notice } from '../shared/Notice';
import { driveLabel, formatBytes, formatDuration, formatTokenRate } from '../shared/format';
import { useQuery } from '../shared/useQuery';
import type { InspectedSource } from './wizard';

function describeLimit(limit: Bottleneck, { drives }: StorePlan): string {
  return `Limited by ${describeBottleneck(limit, (folder) => driveLabel(folder, drives))}`;
}

function memoryUses(memory: MemorySplit): { name: string; value: number; color: string }[] {
  const rest = memory.base + memory.readBuffers + memory.sequences + memory.work;
  return [
    { name: 'Shared weights', value: memory.residentTrunk, color: 'var(--indigo-9)' },
    { name: 'Expert cache', value: memory.expertCache, color: 'var(--indigo-7)' },
    { name: 'State and buffers', value: rest, color: 'var(--gray-8)' },
  ];
}

function MemoryFigure({ memory }: { memory: MemorySplit }): ReactElement {
  const uses = memoryUses(memory);
  const used = uses.reduce((sum, { value }) => sum + value, 0);
  return (
    <>
      <Figure
        label="Memory"
        value={formatBytes(used)}
        note={`Of a budget of ${formatBytes(memory.budget)}`}
      />
      <Flex direction="column" gap="2" gridColumn="1 / -1">
        <Bar thin total={memory.budget} segments={uses} />
        <Flex gapX="4" wrap="wrap">
          {uses.map(({ name, value, color }) => (
            <Text key={name} size="1" color="gray">
              <Swatch color={color} /> {name} {formatBytes(value)}
            </Text>
          ))}
          {memory.streamedTrunk > 0 && (
            <Text size="1" color="gray">
              {formatBytes(memory.streamedTrunk)} of shared weights do not fit, and are read for
              every token
            </Text>
          )}
        </Flex>
      </Flex>
    </>
  );
}

/** What the engine's cost model expects of one chat under this plan. */
export function Projection({
  info,
  plan,
}: {
  info: InspectedSource;
  plan: StorePlan;
}): ReactElement | null {
  const promptTokens = Math.min(PAGE_TOKENS, info.contextLength);
  const drives = plan.drives.map(({ folder, bytesPerSecond, share }) => ({
    folder,
    bytesPerSecond,
    share,
  }));
  const { data, error } = useQuery(
    'engine.projectChat',
    {
      shape: info.shape,
      drives,
      promptTokens,
    },
    { refreshOn: ['system.settings', 'gpu.status'] },
  );
  if (error) return <Notice tone="warning">{error}</Notice>;
  if (!data) return null;
  return (
    <Card size="2">
      <Flex align="center" gap="2" mb="3">
        <Heading as="h3" size="2">
          One chat on this computer
        </Heading>
        <Badge highContrast>Projection</Badge>
        <Text size="1" color="gray" ml="auto">
          {data.calibrated
            ? 'From your drives and earlier answers'
            : 'Rough until a model has run here'}
        </Text>
      </Flex>
      <Grid columns="3" gapX="4" gapY="3">
        <Figure
          label="Answer speed"
          value={formatTokenRate(data.tokensPerSecond)}
          note={describeLimit(data.decodeBottleneck, plan)}
        />
        <Figure
          label={`First token, for a ${promptTokens}-token prompt`}
          value={formatDuration(data.secondsToFirstToken)}
          note={describeLimit(data.promptBottleneck, plan)}
        />
        <MemoryFigure memory={data.memory} />
      </Grid>
    </Card>
  );
}
