import { Button } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { MAX_DRIVES } from '../../app/protocol/models';
import { PLAN_LIMITS, type Hardware } from '../../app/protocol/planning';
import { ChoiceRow, NumberRow, Row } from '../settings/SettingRows';

const GB = 1e9;

const CHIPS: [Hardware['chip'], string][] = [
  ['this', "This computer's"],
  ['m5-max', 'M5 Max, assumed'],
];

const inGigabytes = ({ min, max }: { min: number; max: number }): { min: number; max: number } => ({
  min: min / GB,
  max: max / GB,
});

interface HardwareRowsProps {
  hardware: Hardware;
  onChange: (hardware: Hardware) => void;
}

export function HardwareRows({ hardware, onChange }: HardwareRowsProps): ReactElement {
  const { chip, memoryBytes, driveSpeeds } = hardware;
  const change = (changes: Partial<Hardware>): void => onChange({ ...hardware, ...changes });
  const plain = { variant: 'soft', color: 'gray' } as const;
  return (
    <>
      <ChoiceRow label="Chip" value={chip} choices={CHIPS} onChange={(chip) => change({ chip })} />
      <NumberRow
        label="Memory"
        unit="GB"
        {...inGigabytes(PLAN_LIMITS.memoryBytes)}
        value={memoryBytes / GB}
        onChange={(gigabytes) => change({ memoryBytes: gigabytes * GB })}
      />
      {driveSpeeds.map((speed, index) => (
        <NumberRow
          key={index}
          label={`Drive ${index + 1}`}
          unit="GB/s"
          {...inGigabytes(PLAN_LIMITS.bytesPerSecond)}
          value={Number((speed / GB).toPrecision(3))}
          onChange={(gigabytes) => change({ driveSpeeds: driveSpeeds.with(index, gigabytes * GB) })}
        />
      ))}
      <Row label="Drives">
        <Button
          {...plain}
          disabled={driveSpeeds.length === 1}
          onClick={() => change({ driveSpeeds: driveSpeeds.slice(0, -1) })}
        >
          One fewer
        </Button>
        <Button
          {...plain}
          disabled={driveSpeeds.length === MAX_DRIVES}
          onClick={() => change({ driveSpeeds: [...driveSpeeds, Math.min(...driveSpeeds)] })}
        >
          One more
        </Button>
      </Row>
    </>
  );
}
