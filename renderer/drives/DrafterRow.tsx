import { Button, Flex, Text } from '@radix-ui/themes';
import { useState, type ReactElement } from 'react';
import {
  KIMI_K3_DRAFTER,
  type DrafterInfo,
  type ModelInfo,
  type ModelSource,
} from '../../app/protocol/models';
import { bridge } from '../shared/bridge';
import { client } from '../shared/client';
import { ConfirmDialog } from '../shared/ConfirmDialog';
import { formatBytes, formatSource } from '../shared/format';
import { Notice } from '../shared/Notice';
import { attempt } from '../shared/toasts';
import { useAction } from '../shared/useAction';

export const RELEASED_DRAFTER: ModelSource = { kind: 'hub', repository: KIMI_K3_DRAFTER };

export const DRAFTER_PITCH =
  "Kimi K3's drafter guesses several tokens for each step to check, which should speed up jobs most and " +
  'never changes an answer. It is a 9.5 GB download from Red Hat, under the Apache 2.0 licence.';

const BUTTON = { size: '1', variant: 'soft' } as const;

function Offer({ name }: { name: string }): ReactElement {
  const download = useAction(() =>
    client.call('models.installDrafter', { name, source: RELEASED_DRAFTER }),
  );
  const addFolder = async (): Promise<void> => {
    const [folder] = await bridge.pickFolders({ title: "Choose the drafter's folder" });
    if (!folder) return;
    await client.call('models.installDrafter', { name, source: { kind: 'folder', folder } });
  };
  return (
    <>
      <Flex align="center" gap="2">
        <Text size="1" color="gray" mr="auto">
          {DRAFTER_PITCH}
        </Text>
        <Button {...BUTTON} loading={download.pending} onClick={download.run}>
          Download drafter
        </Button>
        <Button {...BUTTON} color="gray" onClick={() => attempt(addFolder())}>
          Add from folder…
        </Button>
      </Flex>
      {download.error && <Notice tone="error">{download.error}</Notice>}
    </>
  );
}

function Installed({ name, drafter }: { name: string; drafter: DrafterInfo }): ReactElement {
  const [asking, setAsking] = useState(false);
  return (
    <Flex align="center" gap="2">
      <Text size="1" color="gray" mr="auto" truncate>
        With its own drafter: {formatBytes(drafter.bytes)}, from {formatSource(drafter.source)}
      </Text>
      <Button {...BUTTON} color="gray" onClick={() => setAsking(true)}>
        Remove drafter…
      </Button>
      {asking && (
        <ConfirmDialog
          title={`Remove the drafter of ${name}?`}
          description="The model stays and gives the same answers, though jobs may take longer."
          confirmLabel="Remove"
          destructive
          onConfirm={() => attempt(client.call('models.removeDrafter', { name }))}
          onClose={() => setAsking(false)}
        />
      )}
    </Flex>
  );
}

/** A model's own drafter, or the offer of one. */
export function DrafterRow({ model }: { model: ModelInfo }): ReactElement | null {
  const { name, drafter, takesDrafter, available } = model;
  if (drafter) return <Installed name={name} drafter={drafter} />;
  return takesDrafter && available ? <Offer name={name} /> : null;
}
