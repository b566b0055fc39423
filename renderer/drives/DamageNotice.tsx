import { Box, Button, Flex } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { adviseRepair, damagedDrives, listFolders, mayNeedSource } from '../../app/protocol/damage';
import type { ModelInfo } from '../../app/protocol/models';
import { bridge } from '../shared/bridge';
import { formatBytes } from '../shared/format';
import { attempt } from '../shared/toasts';
import { repair } from './checks';
import { Notice } from '../shared/Notice';

const moment = new Intl.DateTimeFormat('en', { dateStyle: 'medium', timeStyle: 'short' });

async function repairFromFolder(name: string): Promise<void> {
  const [folder] = await bridge.pickFolders({ title: `Choose a downloaded copy of ${name}` });
  if (folder) repair(name, { kind: 'folder', folder });
}

/** What is known of damage, and what can be done about it. */
export function DamageNotice({
  model: { name, source, damage },
}: {
  model: ModelInfo;
}): ReactElement | null {
  if (!damage) return null;
  const damaged = damagedDrives(damage);
  const missing = damage.drives.filter((drive) => drive.missing);
  const when = moment.format(damage.checkedAt);
  if (damage.mended) {
    return (
      <Notice tone="warning">
        Damage was found on {listFolders(damage.mended)}. The model was sound again on {when}. If
        the damage comes back, replace the drive or its cable.
      </Notice>
    );
  }
  if (damaged.length === 0) {
    return (
      <Notice tone={missing.length > 0 ? 'info' : 'good'}>
        Verified {formatBytes(damage.checkedBytes)} on {when}: no damage.
        {missing.length > 0 && ` Not checked, being missing: ${listFolders(missing)}.`}
      </Notice>
    );
  }
  return (
    <Flex align="center" gap="3">
      <Box flexGrow="1">
        <Notice tone="error">
          Damage on {listFolders(damaged)}.{' '}
          {adviseRepair(damage, source.kind === 'hub' ? 'the Hub' : source.folder)}
        </Notice>
      </Box>
      {mayNeedSource(damage) && (
        <Button variant="soft" color="gray" onClick={() => attempt(repairFromFolder(name))}>
          Repair from folder…
        </Button>
      )}
    </Flex>
  );
}
