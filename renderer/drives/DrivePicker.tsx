import { Badge, Box, Button, Card, Checkbox, Flex, Skeleton, Text } from '@radix-ui/themes';
import { FolderPlus } from 'lucide-react';
import { useState, type ReactElement } from 'react';
import type { Volume } from '../../app/protocol/drives';
import { MAX_DRIVES } from '../../app/protocol/models';
import { bridge } from '../shared/bridge';
import { folderName, formatBytes } from '../shared/format';
import { attempt } from '../shared/toasts';
import { useQuery } from '../shared/useQuery';
import { foldersOf, withFolders, type ArrangementProps } from './arrangement';
import { Bar } from './Bar';
import { Notice, Warnings } from '../shared/Notice';
import { describeVolume } from './volume-text';

interface DriveRowProps {
  folder: string;
  title: string;
  volume: Volume | undefined;
  chosen: boolean;
  onChoose: (chosen: boolean) => void;
}

function Space({ volume: { freeBytes, totalBytes } }: { volume: Volume }): ReactElement {
  return (
    <Flex direction="column" gap="1" width="170px" flexShrink="0">
      <Bar
        thin
        total={totalBytes}
        segments={[{ value: totalBytes - freeBytes, color: 'var(--gray-9)' }]}
      />
      <Text size="1" color="gray" align="right" className="numeric">
        {formatBytes(freeBytes)} free of {formatBytes(totalBytes)}
      </Text>
    </Flex>
  );
}

function DriveRow({ folder, title, volume, chosen, onChoose }: DriveRowProps): ReactElement {
  return (
    <Card asChild>
      <label>
        <Flex align="center" gap="3">
          <Checkbox
            checked={chosen}
            disabled={volume?.readOnly && !chosen}
            onCheckedChange={(checked) => onChoose(checked === true)}
          />
          <Box flexGrow="1" minWidth="0">
            <Flex align="center" gap="2">
              <Text size="2" weight="medium" truncate>
                {title}
              </Text>
              <Text size="1" color="gray" wrap="nowrap">
                {volume && describeVolume(volume)}
              </Text>
              {volume?.readOnly && (
                <Badge color="amber" highContrast>
                  Read-only
                </Badge>
              )}
            </Flex>
            <Text as="div" size="1" color="gray" truncate title={folder}>
              {folder}
            </Text>
          </Box>
          {volume && <Space volume={volume} />}
        </Flex>
      </label>
    </Card>
  );
}

/** The mounted volumes and any added folders, with warnings about the chosen ones. */
export function DrivePicker({ arrangement, onChange }: ArrangementProps): ReactElement {
  const chosen = foldersOf(arrangement);
  // An added folder stays in the list when it is unticked.
  const [added, setAdded] = useState(chosen);
  const live = { refreshOn: ['drives.changed' as const] };
  const mounted = useQuery('drives.list', undefined, live);
  const described = useQuery('drives.describe', { folders: chosen }, live);
  const volumes = mounted.data ?? [];
  const folders = new Set([...volumes.map(({ folder }) => folder), ...added, ...chosen]);
  const choose = (wanted: string[]): void => onChange(withFolders(arrangement, wanted));

  async function addFolders(): Promise<void> {
    const picked = await bridge.pickFolders({
      title: 'Choose a folder on each drive',
      multiple: true,
      drives: true,
    });
    setAdded([...added, ...picked]);
    choose([...chosen, ...picked]);
  }

  return (
    <Flex direction="column" gap="2">
      {mounted.loading && <Skeleton height="60px" />}
      {[...folders].map((folder) => {
        const isHere = (volume: Volume): boolean => volume.folder === folder;
        const volume = volumes.find(isHere);
        return (
          <DriveRow
            key={folder}
            folder={folder}
            title={volume?.name ?? folderName(folder)}
            volume={volume ?? described.data?.volumes.find(isHere)}
            chosen={chosen.includes(folder)}
            onChoose={(on) => choose(on ? [...chosen, folder] : chosen.filter((f) => f !== folder))}
          />
        );
      })}
      <Flex align="center" justify="between" gap="3" my="1">
        <Button variant="soft" color="gray" onClick={() => attempt(addFolders())}>
          <FolderPlus size={16} aria-hidden /> Add folder…
        </Button>
        <Text size="1" color="gray">
          Drives appear here as you plug them in. Nothing on them is erased.
        </Text>
      </Flex>
      {chosen.length > MAX_DRIVES && (
        <Notice tone="error">Choose at most {MAX_DRIVES} drives.</Notice>
      )}
      {mounted.error && <Notice tone="error">{mounted.error}</Notice>}
      {described.error && <Notice tone="error">{described.error}</Notice>}
      <Warnings warnings={described.data?.warnings ?? []} />
    </Flex>
  );
}
