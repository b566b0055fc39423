import { Button, Card, Flex, Grid, Text } from '@radix-ui/themes';
import { RotateCw } from 'lucide-react';
import { Fragment, useEffect, useEffectEvent, type ReactElement } from 'react';
import type { DriveSpeed } from '../../app/protocol/drives';
import { driveColor } from '../shared/drive-colors';
import { formatByteRate } from '../shared/format';
import { foldersOf, withDrive, type ArrangementProps } from './arrangement';
import { Bar } from './Bar';
import { DriveName } from './DriveName';
import { MeasureStatus } from './MeasureStatus';
import { Warnings } from '../shared/Notice';
import { useMeasurement } from './useMeasurement';

function SpeedChart({ speeds }: { speeds: DriveSpeed[] }): ReactElement {
  const fastest = Math.max(...speeds.flatMap(({ alone, together }) => [alone, together]));
  const total = speeds.reduce((sum, { together }) => sum + together, 0);
  return (
    <Card size="2">
      <Flex direction="column" gap="4">
        {speeds.map((speed, index) => (
          <Grid key={speed.folder} columns="150px 1fr 140px" gapX="4" align="center">
            <Flex gridRow="span 2">
              <DriveName drives={speeds} index={index} />
            </Flex>
            {(['alone', 'together'] as const).map((way) => (
              <Fragment key={way}>
                <Bar
                  thin
                  total={fastest}
                  segments={[
                    {
                      value: speed[way],
                      color: driveColor(index),
                      shade: way === 'alone' ? 'light' : 'solid',
                    },
                  ]}
                />
                <Text size="1" className="numeric">
                  {formatByteRate(speed[way])} <Text color="gray">{way}</Text>
                </Text>
              </Fragment>
            ))}
          </Grid>
        ))}
        <Text size="2" weight="medium">
          All together: {formatByteRate(total)}
        </Text>
      </Flex>
    </Card>
  );
}

/** Measures the arrangement's drives as soon as it is shown, and writes their speeds into it. */
export function SpeedTest(props: ArrangementProps & { modelBytes: number }): ReactElement {
  const { arrangement, onChange, modelBytes } = props;
  const { measure, ...state } = useMeasurement();

  async function run(): Promise<void> {
    const measurement = await measure(foldersOf(arrangement), modelBytes);
    const drives = measurement?.speeds.map(({ folder, together }) => ({
      folder,
      bytesPerSecond: together,
    }));
    if (drives) onChange(drives.reduce(withDrive, arrangement));
  }
  const start = useEffectEvent(run);
  useEffect(() => void start(), []);

  return (
    <Flex direction="column" gap="3">
      <MeasureStatus {...state} />
      {state.result && <SpeedChart speeds={state.result.speeds} />}
      <Warnings warnings={state.result?.warnings ?? []} />
      {!state.progress && (
        <Flex>
          <Button variant="soft" color="gray" onClick={() => void run()}>
            <RotateCw size={14} aria-hidden /> Measure again
          </Button>
        </Flex>
      )}
    </Flex>
  );
}
