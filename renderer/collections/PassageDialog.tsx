import { Button, Dialog, Flex } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { describePlace, type Passage } from '../../app/protocol/passages';
import { bridge } from '../shared/bridge';
import { Notice } from '../shared/Notice';
import { useAction } from '../shared/useAction';
import './passages.css';

interface PassageDialogProps {
  /** `folder` is null for an attached file, whose place on the disk is not known. */
  passage: Passage & { folder: string | null };
  onClose: () => void;
}

export function PassageDialog({ passage, onClose }: PassageDialogProps): ReactElement {
  const { folder, file, text } = passage;
  const opening = useAction(() => bridge.openDocument(`${folder}/${file}`));
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Content maxWidth="640px" aria-describedby={undefined}>
        <Dialog.Title size="3" className="passage-place">
          {describePlace(passage)}
        </Dialog.Title>
        <p className="passage-text selectable">{text}</p>
        {opening.error && <Notice tone="error">{opening.error}</Notice>}
        <Flex gap="3" mt="4" justify="end">
          <Button variant="soft" color="gray" onClick={onClose}>
            Close
          </Button>
          {folder !== null && <Button onClick={opening.run}>Open file</Button>}
        </Flex>
      </Dialog.Content>
    </Dialog.Root>
  );
}
