import { Box, Button, Flex } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import type { ModelInfo } from '../../app/protocol/models';
import { bridge } from '../shared/bridge';
import { formatBytes, formatQuantity } from '../shared/format';
import { attempt } from '../shared/toasts';
import { repair } from './checks';
import { isDamaged } from './health';
import { Notice } from '../shared/Notice';

const moment = new Intl.DateTimeFormat('en', { dateStyle: 'medium', timeStyle: 'short' });
const list = new Intl.ListFormat('en');

async function repairFromFolder(name: string): Promise<void> {
  const [folder] = await bridge.pickFolders({ title: `Choose a downloaded copy of ${name}` });
  if (folder) repair(name, { kind: 'folder', folder });
}

/** What the last verify found, and what can be done about it. */
export function DamageNotice({
  model: { name, source, damage },
}: {
  model: ModelInfo;
}): ReactElement | null {
  if (!damage) return null;
  const damaged = damage.drives.filter(isDamaged).map(({ folder }) => folder);
  const missing = damage.drives.filter((drive) => drive.missing).map(({ folder }) => folder);
  if (damaged.length === 0) {
    return (
      <Notice tone={missing.length > 0 ? 'info' : 'good'}>
        Verified {formatBytes(damage.checkedBytes)} on {moment.format(damage.checkedAt)}: no damage.
        {missing.length > 0 && ` Not checked, being missing: ${list.format(missing)}.`}
      </Notice>
    );
  }
  const origin = source.kind === 'hub' ? 'the Hub' : source.folder;
  return (
    <Flex align="center" gap="3">
      <Box flexGrow="1">
        <Notice tone="error">
          Damage on {list.format(damaged)}.{' '}
          {damage.lostChunks > 0
            ? `Repair fetches only the ${formatQuantity(damage.lostChunks, 'chunk')} without a copy, from ${origin}.`
            : 'Repair restores it from the other drives.'}
        </Notice>
      </Box>
      {damage.lostChunks > 0 && (
        <Button variant="soft" color="gray" onClick={() => attempt(repairFromFolder(name))}>
          Repair from folder…
        </Button>
      )}
    </Flex>
  );
}
