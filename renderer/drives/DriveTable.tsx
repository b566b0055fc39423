import {
  Badge,
  DropdownMenu,
  Flex,
  IconButton,
  Table,
  Text,
  VisuallyHidden,
} from '@radix-ui/themes';
import { Ellipsis } from 'lucide-react';
import type { ReactElement, ReactNode } from 'react';
import type { DriveSpeed } from '../../app/protocol/drives';
import type { DriveInfo, ModelInfo } from '../../app/protocol/models';
import { bridge } from '../shared/bridge';
import { driveColor } from '../shared/drive-colors';
import { driveLabel, formatByteRate, formatBytes, formatPercent } from '../shared/format';
import { attempt } from '../shared/toasts';
import { useQuery } from '../shared/useQuery';
import { locateDrive } from './adopt';
import { Bar } from './Bar';
import { DriveName } from './DriveName';
import { healthOf, type DriveFindings } from './health';
import type { Move } from './MoveDialog';
import { describeVolume } from './volume-text';

interface DriveTableProps {
  model: ModelInfo;
  speeds: DriveSpeed[];
  /** Absent while the model is too busy to be moved. */
  onMove?: (move: Move) => void;
}

type DriveProps = Omit<DriveTableProps, 'speeds'> & { drive: DriveInfo };

function Cell({ note, children }: { note?: string; children: ReactNode }): ReactElement {
  return (
    <Table.Cell>
      {children}
      <Text as="div" size="1" color="gray" mt="1" truncate className="numeric">
        {note}
      </Text>
    </Table.Cell>
  );
}

function DriveMenu({ model, drive, onMove }: DriveProps): ReactElement {
  return (
    <DropdownMenu.Root>
      <DropdownMenu.Trigger>
        <IconButton
          variant="ghost"
          color="gray"
          aria-label={`Actions for ${driveLabel(drive.folder, model.drives)}`}
        >
          <Ellipsis size={16} />
        </IconButton>
      </DropdownMenu.Trigger>
      <DropdownMenu.Content align="end">
        {drive.present ? (
          <DropdownMenu.Item onSelect={() => attempt(bridge.reveal(drive.storeFolder))}>
            Show in Finder
          </DropdownMenu.Item>
        ) : (
          <DropdownMenu.Item onSelect={() => attempt(locateDrive(model.name, drive))}>
            Locate…
          </DropdownMenu.Item>
        )}
        <DropdownMenu.Item disabled={!onMove} onSelect={() => onMove?.({ kind: 'replace', drive })}>
          Replace…
        </DropdownMenu.Item>
        <DropdownMenu.Item
          disabled={!onMove || !model.drives.some((other) => other !== drive && other.present)}
          onSelect={() => onMove?.({ kind: 'retire', drive })}
        >
          Retire…
        </DropdownMenu.Item>
      </DropdownMenu.Content>
    </DropdownMenu.Root>
  );
}

function DriveRow(props: DriveProps & { index: number; findings: DriveFindings }): ReactElement {
  const { model, drive, index, findings } = props;
  const { volume, bytesPerSecond } = findings;
  const health = healthOf(drive, findings);
  const baseline = formatByteRate(drive.bytesPerSecond);
  return (
    <Table.Row align="center">
      <Table.RowHeaderCell>
        <DriveName drives={model.drives} index={index} />
        <Text as="div" size="1" color="gray" mt="1" truncate title={drive.folder}>
          {volume
            ? `${describeVolume(volume)} · ${formatBytes(volume.freeBytes)} free`
            : drive.folder}
        </Text>
      </Table.RowHeaderCell>
      <Cell note={health.detail}>
        <Badge color={health.color} highContrast>
          {health.label}
        </Badge>
      </Cell>
      <Cell note={`${formatPercent(drive.share)} of the model · ${formatBytes(drive.bytes)}`}>
        <Flex direction="column" justify="center" height="20px">
          <Bar thin total={1} segments={[{ value: drive.share, color: driveColor(index) }]} />
        </Flex>
      </Cell>
      {bytesPerSecond === undefined ? (
        <Cell note="Baseline">{baseline}</Cell>
      ) : (
        <Cell
          note={`${formatPercent(bytesPerSecond / drive.bytesPerSecond)} of baseline, ${baseline}`}
        >
          {formatByteRate(bytesPerSecond)}
        </Cell>
      )}
      <Table.Cell justify="end">
        <DriveMenu {...props} />
      </Table.Cell>
    </Table.Row>
  );
}

export function presentFolders({ drives }: ModelInfo): string[] {
  return drives.filter(({ present }) => present).map(({ folder }) => folder);
}

export function DriveTable({ model, speeds, onMove }: DriveTableProps): ReactElement {
  const { data } = useQuery(
    'drives.describe',
    { folders: presentFolders(model) },
    { refreshOn: ['drives.changed'] },
  );
  const findingsOf = ({ folder, present }: DriveInfo): DriveFindings => {
    // A missing drive's path may be its successor's.
    const isOwn = (found: { folder: string }): boolean => present && found.folder === folder;
    const bytesPerSecond = speeds.find(isOwn)?.together;
    return { damage: model.damage, volume: data?.volumes.find(isOwn), bytesPerSecond };
  };
  return (
    <Table.Root variant="surface" layout="fixed">
      <Table.Header>
        <Table.Row>
          <Table.ColumnHeaderCell>Drive</Table.ColumnHeaderCell>
          <Table.ColumnHeaderCell width="15%">Health</Table.ColumnHeaderCell>
          <Table.ColumnHeaderCell width="24%">Share</Table.ColumnHeaderCell>
          <Table.ColumnHeaderCell width="23%">Speed</Table.ColumnHeaderCell>
          <Table.ColumnHeaderCell width="48px">
            <VisuallyHidden>Actions</VisuallyHidden>
          </Table.ColumnHeaderCell>
        </Table.Row>
      </Table.Header>
      <Table.Body>
        {model.drives.map((drive, index) => (
          <DriveRow
            key={drive.id}
            {...{ model, drive, index, onMove }}
            findings={findingsOf(drive)}
          />
        ))}
      </Table.Body>
    </Table.Root>
  );
}
