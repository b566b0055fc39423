import { Flex, Progress, Text } from '@radix-ui/themes';
import type { ReactNode } from 'react';
import { describeStage } from '../../app/protocol/drives';
import { Notice } from '../shared/Notice';
import type { MeasurementState } from './useMeasurement';

/** How far a speed test is, or why it failed. */
export function MeasureStatus({ progress, error }: MeasurementState): ReactNode {
  if (error) return <Notice tone="error">{error}</Notice>;
  return (
    progress && (
      <Flex direction="column" gap="2">
        <Text size="2" color="gray" truncate>
          {describeStage(progress)}…
        </Text>
        <Progress value={100 * progress.fraction} aria-label="Speed test" />
      </Flex>
    )
  );
}
