import { Card, Flex, Grid, Text } from '@radix-ui/themes';
import { Fragment, type ReactElement } from 'react';
import {
  releasedBytes,
  type PlannedDrive,
  type StorePlan,
  type WeightSummary,
} from '../../app/protocol/models';
import { driveColor } from '../shared/drive-colors';
import { driveLabel, formatBytes, formatPercent } from '../shared/format';
import { withDrive, type ArrangementProps } from './arrangement';
import { Bar, Swatch, type Segment } from './Bar';
import { DriveName } from './DriveName';
import { LimitField } from './LimitField';

const LEGEND = [
  ['solid', 'Experts'],
  ['light', 'Shared weights'],
  ['hatched', 'Only while writing'],
] as const;

/** A drive holds the same part of every expert and every trunk matrix. */
function segmentsOf(drive: PlannedDrive, weights: WeightSummary, color: string): Segment[] {
  const trunk = (drive.bytes * weights.trunkBytes) / releasedBytes(weights);
  return [
    { value: drive.bytes - trunk, color },
    { value: trunk, color, shade: 'light' },
    { value: drive.peakBytes - drive.bytes, color, shade: 'hatched' },
  ];
}

export function PlanPicture(
  props: ArrangementProps & { plan: StorePlan; weights: WeightSummary },
): ReactElement {
  const { plan, weights, arrangement, onChange } = props;
  const largest = Math.max(...plan.drives.map(({ peakBytes }) => peakBytes));
  return (
    <Card size="2">
      <Grid columns="140px 1fr auto" gapX="4" gapY="3" align="center">
        <Flex gap="4" gridColumn="2">
          {LEGEND.map(([shade, name]) => (
            <Text key={name} size="1" color="gray">
              <Swatch color="var(--gray-10)" shade={shade} /> {name}
            </Text>
          ))}
        </Flex>
        <Text size="1" color="gray">
          Use at most
        </Text>
        {plan.drives.map((drive, index) => (
          <Fragment key={drive.folder}>
            <DriveName drives={plan.drives} index={index} />
            <Flex direction="column" gap="1">
              <Bar total={largest} segments={segmentsOf(drive, weights, driveColor(index))} />
              <Text size="1" color="gray" className="numeric">
                {formatBytes(drive.bytes)} of {formatBytes(drive.availableBytes)} available · serves{' '}
                {formatPercent(drive.readShare)} of each read
              </Text>
            </Flex>
            <LimitField
              label={`Space to use on ${driveLabel(drive.folder, plan.drives)}`}
              unit="GB"
              limit={arrangement.drives[index]?.capBytes ?? undefined}
              onChange={(capBytes) =>
                onChange(withDrive(arrangement, { ...arrangement.drives[index]!, capBytes }))
              }
            />
          </Fragment>
        ))}
      </Grid>
    </Card>
  );
}
